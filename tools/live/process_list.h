/* Finds the running tarn processes that this user may see, and reads their counters. */
#pragma once

#include <sys/types.h>

#include "live/cgroup_state.h"
#include "live/reading.h"
#include "util/memory.h"

struct live_process {
    pid_t pid;
    char command[128]; /* any bytes */
    char title[512];   /* the same for a table, and cut later */
    uint64_t resident_bytes;
    uint64_t anonymous_bytes; /* the part of that which is no file's */
    uint64_t shared_bytes;    /* the part that --share stores; see live/shared_copies.h */
    struct counters counters;
    struct live_workspace workspace;
    struct live_devices devices;
    size_t cgroup; /* its place in the list's */
};

struct process_list {
    ARRAY(struct live_process) processes; /* the biggest footprint first */
    ARRAY(struct cgroup_state) cgroups;   /* none until they are added */
    uint64_t saved_bytes;                 /* by --share, among these processes */
    uint64_t time;                        /* monotonic nanoseconds */
};

/* Replaces what the list held; it starts zeroed. With any `pids`, it takes only those. */
void process_list_read(struct process_list *list, const pid_t *pids, size_t pid_count);

void process_list_keep(struct process_list *list, bool (*is_kept)(const struct live_process *));

/* Reads the processes' cgroups, each once. */
void process_list_add_cgroups(struct process_list *list);

void process_list_free(struct process_list *list);

const struct live_process *process_list_find(const struct process_list *list, pid_t pid);

/* Fills in the command and the sizes of any process, given its pid. */
void process_describe(struct live_process *process);

/* Reads the counters at an address in the process, as one in another IPC namespace needs. That
 * takes the right to trace it, though it is not traced. Returns false if they are not there. */
bool process_peek(struct live_process *process, uint64_t address);

/* The System V segments that look like live pages. Free the items. */
struct live_segment {
    int id;
    pid_t pid;
    uid_t creator;
};

struct live_segments {
    ARRAY(struct live_segment) all;
};

struct live_segments live_segments_find(void);
