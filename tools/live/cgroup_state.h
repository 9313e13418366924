/* A process's memory cgroup and how it stands, from inside or from other namespaces. It reads only
 * the cgroup's own files, which costs the processes nothing. */
#pragma once

#include "proc/cgroup.h"

enum stall {
    STALL_SOME, /* at least one thread waited for memory */
    STALL_FULL, /* all did */
    STALL_COUNT
};

struct cgroup_state {
    char *folder; /* NULL if the cgroup cannot be read; the figures are then 0 */
    char *name;   /* as /proc/PID/cgroup has it, or empty */
    bool is_version_2;
    bool has_pressure; /* only version 2 tells */
    uint64_t charge;
    uint64_t used;       /* the charge without pages of files and slabs that the kernel can drop */
    uint64_t limit;      /* the lowest of this cgroup and those above it; 0 for none */
    uint64_t kill_limit; /* the same without memory.high */
    uint64_t headroom;   /* under a limit: what fits before mapped files must go, or a process */
    uint64_t kills;      /* for lack of memory, since the cgroup was made */
    uint64_t stalled_us[STALL_COUNT];
};

/* The name alone, to be freed. Processes with the same one share a cgroup. */
char *cgroup_name_of(uint64_t pid);

struct cgroup_state cgroup_state_of(uint64_t pid);
void cgroup_state_free(struct cgroup_state *state);
