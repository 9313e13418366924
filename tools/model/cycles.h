/* One process's cycles (its requests), their phases, and the least that each site held through
 * them. passes/cycles/ works them out. */
#pragma once

#include "model/usage.h"
#include "util/intern.h"

#define BASELINES_MAX_INTERVALS 32

/* A baseline is the least that was live during an interval of cycles. */
struct baseline_series {
    struct live_total at[BASELINES_MAX_INTERVALS];
};

struct baseline {
    struct live_total live;
    struct live_total least;        /* in the unfinished interval */
    struct baseline_series *series; /* NULL while it is all zero */
};

struct site_series {
    size_t site;
    struct baseline_series *series;
};

struct baselines {
    size_t intervals;
    uint64_t interval_cycles; /* the length of each; 0 before the first cycle */
    uint64_t cycles_begun;    /* in the unfinished one */
    struct baseline total;
    struct baseline unrouted;       /* anonymous bytes that are not tarn's */
    ARRAY(struct baseline) sites;   /* by number, while the process is read */
    ARRAY(struct site_series) kept; /* afterwards */
};

#define CYCLES_MAX_LISTED 10000

/* From the weakest to the strongest. */
enum cycle_source {
    CYCLES_NONE,
    CYCLES_BY_REPETITION,
    CYCLES_BY_CALLS,
    CYCLES_BY_ADAPTER,
    CYCLES_BY_SERVER,
    CYCLES_BY_MARKS
};

enum phase {
    PHASE_LOADING,
    PHASE_WARM_UP,
    PHASE_STEADY,
    PHASE_COUNT
};

/* The figures of one cycle or of several. All but the last are sums. */
enum cycle_stat {
    STAT_CYCLES,
    STAT_DURATION,
    STAT_GETS,
    STAT_REQUESTED_BYTES,
    STAT_GROWTHS,
    STAT_SPILLS,
    STAT_FRESH_BYTES,
    STAT_FAULTS,
    STAT_PEAK_LIVE_BYTES,
    STAT_COUNT
};

struct cycle_stats {
    uint64_t of[STAT_COUNT];
};

struct cycle {
    uint64_t start;       /* nanoseconds since the process's time 0 */
    uint64_t live_before; /* bytes, in the whole process */
    uint32_t thread;
    const char *label; /* or NULL */
    struct cycle_stats stats;
};

struct cycles {
    enum cycle_source source;
    uint64_t count;
    size_t warm_up;   /* so many of the first */
    bool cut_off;     /* much that did not repeat came after them, so they may have been loading */
    bool is_doubtful; /* they repeat, but may not be requests: their count is not to be stated */
    uint64_t late_rise; /* by repetition: the bytes of buffers that piled up late in the run */
    ARRAY(struct cycle) listed; /* the first ones, in the order that they began */
    struct cycle_stats phases[PHASE_COUNT];
    struct baselines baselines;
    struct intern labels;
};

extern const char *const CYCLE_SOURCE_NAMES[];
extern const char *const PHASE_NAMES[PHASE_COUNT];
extern const char *const STAT_KEYS[STAT_COUNT];

void cycles_free(struct cycles *cycles);

void cycle_stats_merge(struct cycle_stats *sum, const struct cycle_stats *more);
