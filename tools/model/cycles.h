/* One process's cycles (its requests), their phases, and the least that each site held through
 * them. passes/cycles/ works them out. */
#pragma once

#include "model/usage.h"
#include "util/intern.h"

#define FLOORS_MAX_STRETCHES 32

struct floor_series {
    struct holding at[FLOORS_MAX_STRETCHES];
};

struct floor {
    struct holding live;
    struct holding least;        /* in the unfinished stretch */
    struct floor_series *series; /* NULL while it is all zero */
};

struct site_series {
    size_t site;
    struct floor_series *series;
};

struct floors {
    size_t stretches;
    uint64_t stretch_cycles; /* the length of each; 0 before the first cycle */
    uint64_t cycles_begun;   /* in the unfinished one */
    struct floor total;
    struct floor unrouted;          /* anonymous bytes that are not tarn's */
    ARRAY(struct floor) sites;      /* by number, while the process is read */
    ARRAY(struct site_series) kept; /* afterwards */
};

#define CYCLES_MAX_LISTED 10000

/* From the weakest to the strongest. */
enum cycle_source {
    CYCLES_NONE,
    CYCLES_BY_REPETITION,
    CYCLES_BY_ADAPTER,
    CYCLES_BY_MARKS
};

enum phase {
    PHASE_LOADING,
    PHASE_WARM_UP,
    PHASE_STEADY,
    PHASE_COUNT
};

/* The figures of one cycle or of several. All but the last are sums. */
enum tally_figure {
    TALLY_CYCLES,
    TALLY_DURATION,
    TALLY_GETS,
    TALLY_REQUESTED_BYTES,
    TALLY_GROWTHS,
    TALLY_SPILLS,
    TALLY_FRESH_BYTES,
    TALLY_FAULTS,
    TALLY_PEAK_LIVE_BYTES,
    TALLY_COUNT
};

struct tally {
    uint64_t of[TALLY_COUNT];
};

struct cycle {
    uint64_t start;       /* nanoseconds since the process's time 0 */
    uint64_t live_before; /* bytes, in the whole process */
    uint32_t thread;
    const char *label; /* or NULL */
    struct tally tally;
};

struct cycles {
    enum cycle_source source;
    uint64_t count;
    size_t warm_up; /* so many of the first */
    bool cut_off;   /* much that did not repeat came after them, so they may have been loading */
    ARRAY(struct cycle) listed; /* the first ones, in the order that they began */
    struct tally phases[PHASE_COUNT];
    struct floors floors;
    struct intern labels;
};

extern const char *const CYCLE_SOURCE_NAMES[];
extern const char *const PHASE_NAMES[PHASE_COUNT];
extern const char *const TALLY_KEYS[TALLY_COUNT];

void cycles_free(struct cycles *cycles);

void tally_merge(struct tally *sum, const struct tally *more);
