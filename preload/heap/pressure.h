/* Tells when a cgroup's limit is near enough that memory must go back. Thread-safe, and called
 * without the heap's lock, as it reads files. */
#pragma once

#include "os/lock.h"
#include "proc/cgroup.h"

/* It starts zeroed, but for the cgroup's `root`. */
struct pressure {
    bool is_limited;  /* by the last reading; also read without the lock */
    bool is_tight;    /* likewise: the room is less than twice the workspace */
    struct lock lock; /* guards the rest; never nested */
    size_t room;      /* by the last reading, less the growth since */
    size_t allowance; /* growth that needs no new reading */
    uint64_t read_at;
    struct cgroup cgroup;
};

/* How much should be released before `growth` more bytes are touched. Unless `afresh`, a recent
 * reading serves while it leaves ample room. `workspace` is the size that this has reached. */
size_t pressure_shortfall(struct pressure *pressure, size_t growth, size_t workspace, bool afresh);

/* How much can be touched in advance: the room under the limits, and half of the machine's. */
size_t pressure_room(struct pressure *pressure);

void pressure_after_fork_in_child(struct pressure *pressure);
