/* Reads a series of baselines: does it rise to the end, rise and level off, or neither? */
#pragma once

#include "model/cycles.h"

/* The first interval is warm-up, and three rises after it make a trend. */
#define TREND_LEAST_RISES 3
#define TREND_LEAST_INTERVALS (TREND_LEAST_RISES + 2)

enum trend_shape {
    TREND_LEVEL,
    TREND_LEVELS_OFF,
    TREND_RISES
};

struct trend {
    enum trend_shape shape;
    size_t first; /* the intervals between which it is measured */
    size_t last;
    uint64_t from; /* bytes */
    uint64_t to;
    uint64_t cycles;
    uint64_t buffers; /* more at the last than at the first */
    uint64_t per_cycle;
};

struct trend trend_of(const struct baseline_series *series, const struct baselines *baselines);
