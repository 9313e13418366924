/* What a process would spill at each limit, by replay. */
#pragma once

#include "plan/replay/replay.h"

#define CURVE_POINTS 17

struct curve {
    struct curve_point {
        uint64_t limit;
        uint64_t spills;
        uint64_t spilled_bytes;
    } points[CURVE_POINTS]; /* evenly from 0 to where nothing spills */

    /* The lowest limit, to a MiB, at which at most a hundredth of the requested bytes spill. */
    struct curve_point knee;

    uint64_t requested_bytes;
    bool is_partial; /* it covers only the start of a long recording */
};

/* Replays one process's events under a plan, whose own limit it ignores, or under
 * none. Returns false after logging why. */
bool curve_measure(const struct event_log *log, const struct plan *plan, struct curve *curve);
