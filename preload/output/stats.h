/* The JSON file of --stats. All of a command's processes map it and add to its numbers in place, so
 * it is whole and current however they end, and needs nobody to gather it. The heap's lock guards
 * these calls, but for stats_finish. */
#pragma once

#include "router/counters.h"

void stats_init(void);
void stats_after_fork_in_child(void);

/* Adds what changed since the last call. */
void stats_publish(const struct counters *counters);

/* Ends a stats_publish that a signal has interrupted for good. */
void stats_complete(void);

/* A pipe or a device cannot be mapped; each process appends its own object to it at exit. */
void stats_finish(const struct counters *counters);
