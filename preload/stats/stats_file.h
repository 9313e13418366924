/* The JSON file of --stats. All of a command's processes map it and add to its numbers in place, so
 * it is whole and current however they end, and needs nobody to gather it. The heap's lock guards
 * these calls, but for stats_check and stats_finish. */
#pragma once

#include "os/sys.h"
#include "router/counters.h"

void stats_init(void);
void stats_after_fork_in_child(void);

extern HIDDEN bool stats_in_file;
void stats_check_file(void);
void stats_write_file(const struct counters *counters);

static inline bool stats_are_mapped(void)
{
    return __builtin_expect(LOAD(stats_in_file), false);
}

/* Before the lock, and before each stats_publish: gives up a file that was emptied. */
static inline void stats_check(void)
{
    if (stats_are_mapped())
        stats_check_file();
}

/* Adds what changed since the last call. */
static inline void stats_publish(const struct counters *counters)
{
    if (stats_are_mapped())
        stats_write_file(counters);
}

/* Ends a stats_publish that a signal has interrupted for good. */
void stats_complete(void);

/* A pipe or a device cannot be mapped; each process appends its own object to it at exit. */
void stats_finish(const struct counters *counters);
