/* How often a workspace may move pages. A move takes some 10 us, and more where many cores must
 * flush their TLBs, so a program that would need them all the time gets more memory instead. */
#pragma once

#include "base/arith.h"

#define PACE_INTERVAL NS_PER_MS /* between two moves, on average */
#define PACE_BURST 256

/* It starts zeroed, with a full burst to spend. */
struct pace {
    uint64_t paid_until;
};

/* `now` is in nanoseconds. */
static inline bool pace_allows(struct pace *pace, uint64_t now)
{
    pace->paid_until = max_size(pace->paid_until, now);
    return pace->paid_until - now < PACE_BURST * PACE_INTERVAL;
}

static inline void pace_count_move(struct pace *pace)
{
    pace->paid_until += PACE_INTERVAL;
}
