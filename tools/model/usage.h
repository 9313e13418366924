/* What one site or one type accounts for, with its exact share of each process's peak.
 *
 * Nothing is copied at a new peak. A usage remembers which peak it last saw; if there has been
 * another by the time it next changes, then what it holds now is what it held at that peak. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "router/counters.h"
#include "util/memory.h"

enum figure {
    FIGURE_GETS,
    FIGURE_REQUESTED_BYTES,
    FIGURE_GROWTHS,
    FIGURE_SPILLS,
    FIGURE_SPILLED_BYTES,
    FIGURE_BUFFERS_AT_PEAK,
    FIGURE_BYTES_AT_PEAK,
    FIGURE_LIVE_BUFFERS,
    FIGURE_LIVE_BYTES,
    FIGURE_TYPED_BYTES, /* of the requested ones */
    FIGURE_COUNT
};

extern const char *const FIGURE_KEYS[FIGURE_COUNT];

struct live_total {
    uint64_t buffers;
    uint64_t bytes;
};

struct usage {
    uint64_t of[FIGURE_COUNT]; /* summed over processes, each once it is closed */
    uint64_t ever_held;        /* buffers, those of snapshots included */

    /* Within the process being read. */
    uint64_t epoch; /* in which `live` was true; 0 if this process has not used it */
    uint64_t peak;
    struct live_total live;
    struct live_total at_peak;
};

/* The usages of the process being read. They must not move until it is closed. */
struct peak_tracker {
    uint64_t epoch; /* counts snapshots, each of which replaces the live buffers */
    uint64_t peak;  /* counts new peaks */
    uint64_t peak_epoch;
    ARRAY(struct usage *) used;
};

static inline void peak_tracker_forget_live(struct peak_tracker *tracker)
{
    tracker->epoch++;
}

/* Call it after the hold that made the new peak. */
static inline void peak_tracker_mark_peak(struct peak_tracker *tracker)
{
    tracker->peak++;
    tracker->peak_epoch = tracker->epoch;
}

/* Brings a usage up to date with the peaks and snapshots since it last changed. */
void peak_tracker_catch_up(struct peak_tracker *tracker, struct usage *usage);

static inline void peak_tracker_hold(struct peak_tracker *tracker, struct usage *usage,
                                     uint64_t size)
{
    if (usage->peak != tracker->peak || usage->epoch != tracker->epoch)
        peak_tracker_catch_up(tracker, usage);
    usage->ever_held++;
    usage->live.buffers++;
    usage->live.bytes += size;
}

static inline void peak_tracker_drop(struct peak_tracker *tracker, struct usage *usage,
                                     uint64_t size)
{
    if (usage->peak != tracker->peak || usage->epoch != tracker->epoch)
        peak_tracker_catch_up(tracker, usage);
    usage->live.buffers--;
    usage->live.bytes -= size;
}

/* Hands a live buffer to another usage, with its part in the peak if that came since `peak_before`,
 * the tracker's peak before the buffer was held. */
void peak_tracker_move(struct peak_tracker *tracker, struct usage *from, struct usage *to,
                       uint64_t size, uint64_t peak_before);

/* Adds the process's figures to the sums, and leaves the tracker empty for the next. */
void peak_tracker_close(struct peak_tracker *tracker);

static inline void usage_add_get(struct usage *usage, enum route route, uint64_t size)
{
    usage->of[FIGURE_GETS]++;
    usage->of[FIGURE_REQUESTED_BYTES] += size;
    usage->of[FIGURE_GROWTHS] += route == ROUTE_GROWTH;
    if (route == ROUTE_SPILL) {
        usage->of[FIGURE_SPILLS]++;
        usage->of[FIGURE_SPILLED_BYTES] += size;
    }
}

void usage_move_get(struct usage *from, struct usage *to, enum route route, uint64_t size);

static inline int larger_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

/* Orders by bytes at the peak and then by bytes requested, the larger first. */
int usage_compare(const struct usage *a, const struct usage *b);
