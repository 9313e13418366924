/* The processes that an account covers, and the taking of readings. They are those of the caller's
 * container, if that is all but empty as the scope is opened, or else the caller's descendants.
 * A scope can also be opened at processes that run already. */
#pragma once

#include <time.h>

#include "live/cgroup_state.h"
#include "live/reading.h"
#include "util/intern.h"

/* A pid can come again, but not with the same start. */
struct member {
    uint64_t pid, ticks;
};

struct scope {
    char *cgroup;    /* its folder, or NULL */
    char *root;      /* to put before the paths of the processes' files */
    uint64_t parent; /* whose children are members, or 0 */
    bool is_container, is_version_2;
    bool is_limited; /* if only by memory.high */
    uint64_t limit;  /* at which the kernel kills, or 0 */
    time_t start;
    ARRAY(struct member) members;
    struct intern opened; /* the paths of large files that were seen open */
};

struct scope scope_open(void);
void scope_close(struct scope *scope);

/* Covers these processes, at least one, and their descendants. The cgroup is the first one's. */
struct scope scope_open_at(const uint64_t *pids, size_t count, const struct cgroup_state *cgroup);

/* Whether the members are all that is in the cgroup, but for tarn's own commands. */
bool scope_fills_container(const struct scope *scope);

/* Makes it cover the whole cgroup, if that can be read. */
void scope_widen(struct scope *scope);

/* Looks for processes that have come or gone. */
void scope_refresh(struct scope *scope);

/* Cheap figures that tell when a reading is due. */
struct glance {
    uint64_t resident; /* summed */
    uint64_t charge;   /* the container's, or 0 */
    uint64_t faulted;  /* bytes, in forked processes: a copied page adds nothing to their RSS */
    uint64_t of_files; /* the part of `resident` that sharing raises */
};
struct glance scope_glance(const struct scope *scope);

/* Whether the cgroup would pass its limit with so much more, even without its page cache. */
bool scope_is_near_limit(const struct scope *scope, uint64_t more);

/* How many processes of the cgroup the kernel has ever killed for lack of memory. */
uint64_t scope_count_kills(const struct scope *scope);

/* It takes some milliseconds for each process, and for each GiB. */
struct reading scope_read(struct scope *scope);

/* Adds the part that no process need wait for: the files behind a container's page cache, and the
 * alignment of weights. */
void scope_complete(const struct scope *scope, struct reading *reading);
