/* Tells from a process's counters whether its plan still describes it. */
#pragma once

#include "format/plan.h"
#include "router/counters.h"

enum staleness {
    STALE_NOT,
    STALE_UNMATCHED, /* it is too big and busy for a side process, yet never matched */
    STALE_OUTGROWN,  /* a tenth more was live than the reserve holds */
    STALE_UNFOLLOWED /* under half of the expected share followed the steps */
};

static inline enum staleness staleness_of(const struct plan *plan, bool matched,
                                          const struct counters *counters)
{
    const uint64_t *of = counters->of;
    uint64_t peak = of[COUNTER_PEAK_LIVE_BYTES];
    bool serves = peak > plan->reserve / 4 && of[COUNTER_REQUESTED_BYTES] / 4 > peak;
    if (!matched)
        return plan->reserve != 0 && serves ? STALE_UNMATCHED : STALE_NOT;
    if (plan->reserve != 0 && plan->limit == 0 && excess(peak, plan->reserve) > plan->reserve / 10)
        return STALE_OUTGROWN;
    return of[COUNTER_PLANNED_BYTES] < of[COUNTER_REQUESTED_BYTES] / 200 * plan->expect
               ? STALE_UNFOLLOWED
               : STALE_NOT;
}
