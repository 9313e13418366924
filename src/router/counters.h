/* The counters that --stats, reports and replays share, and their JSON keys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Recordings store these numbers. */
enum route {
    ROUTE_POOL_HIT,
    ROUTE_WORKSPACE_HIT,
    ROUTE_GROWTH,
    ROUTE_SPILL,
    ROUTE_COUNT
};

enum counter {
    COUNTER_GETS,
    COUNTER_POOL_HITS, /* this and the next three are in the order of the routes */
    COUNTER_WORKSPACE_HITS,
    COUNTER_GROWTHS,
    COUNTER_SPILLS,
    COUNTER_RECLAIMS,
    COUNTER_REQUESTED_BYTES,
    COUNTER_SPILLED_BYTES,
    COUNTER_RELEASED_BYTES,
    COUNTER_LIVE_BYTES,
    COUNTER_PEAK_LIVE_BYTES,
    COUNTER_FOOTPRINT_BYTES,
    COUNTER_PEAK_FOOTPRINT_BYTES,
    COUNTER_PLANNED_GETS, /* those that went where a step of the plan said */
    COUNTER_PLANNED_BYTES,
    COUNTER_STALE_PLANS, /* 1 for each process that its plan no longer describes */
    COUNTER_COUNT
};

struct counters {
    uint64_t of[COUNTER_COUNT];
};

extern const char *const COUNTER_KEYS[COUNTER_COUNT];

static inline bool counter_only_rises(enum counter counter)
{
    return counter < COUNTER_LIVE_BYTES || counter == COUNTER_PLANNED_GETS ||
           counter == COUNTER_PLANNED_BYTES;
}

/* Sets live bytes or the footprint, and the peak that follows it in the list. */
static inline void counters_set_level(struct counters *counters, enum counter level, uint64_t bytes)
{
    counters->of[level] = bytes;
    if (bytes > counters->of[level + 1])
        counters->of[level + 1] = bytes;
}

static inline void counters_add(struct counters *sum, const struct counters *part)
{
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
        sum->of[counter] += part->of[counter];
}

static inline void counters_add_get(struct counters *counters, enum route route, uint64_t size)
{
    counters->of[COUNTER_GETS]++;
    counters->of[COUNTER_POOL_HITS + (unsigned)route]++;
    counters->of[COUNTER_REQUESTED_BYTES] += size;
    if (route == ROUTE_SPILL)
        counters->of[COUNTER_SPILLED_BYTES] += size;
    counters_set_level(counters, COUNTER_LIVE_BYTES, counters->of[COUNTER_LIVE_BYTES] + size);
}

/* A cache has passed buffers on, each time from one reclaim to the next get. */
static inline void counters_add_reuses(struct counters *counters, uint64_t count, uint64_t bytes)
{
    counters->of[COUNTER_GETS] += count;
    counters->of[COUNTER_POOL_HITS] += count;
    counters->of[COUNTER_RECLAIMS] += count;
    counters->of[COUNTER_REQUESTED_BYTES] += bytes;
}

static inline void counters_add_planned(struct counters *counters, uint64_t size)
{
    counters->of[COUNTER_PLANNED_GETS]++;
    counters->of[COUNTER_PLANNED_BYTES] += size;
}

static inline void counters_add_reclaim(struct counters *counters, uint64_t size)
{
    counters->of[COUNTER_RECLAIMS]++;
    counters->of[COUNTER_LIVE_BYTES] -= size;
}
