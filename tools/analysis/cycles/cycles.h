/* Divides one process's events into cycles, and those into phases. The program's marks win over an
 * adapter's, and either over the recording's own repetition. Steps wait in a window of bounded size
 * until their repetition is known. */
#pragma once

#include "analysis/cycles/floors.h"
#include "analysis/cycles/step.h"
#include "analysis/sites.h"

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

struct cycle_tracker;

/* Fills `cycles`, which starts zeroed and stays in place until the tracker is closed. */
struct cycle_tracker *cycles_open(struct cycles *cycles, const struct sites *sites);
void cycles_step(struct cycle_tracker *tracker, const struct step *step);
void cycles_mark(struct cycle_tracker *tracker, const struct event *mark);
void cycles_close(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time);

void cycles_free(struct cycles *cycles);

void tally_merge(struct tally *sum, const struct tally *more);
