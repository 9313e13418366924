/* The time that decay goes by, which learns the pauses of a program that works in bursts.
 *
 * If memory that decay has released is wanted back within a minute, the clock slows down, so that
 * the next such pause passes with the memory kept and the burst after it takes no page faults. It
 * runs true again once a pause has outlasted that. Ticks record this time, so replay stays exact.
 * Takes no lock. */
#pragma once

#include "base/arith.h"

#define DECAY_LONGEST_LEARNT (60 * NS_PER_SECOND)
#define DECAY_WORTH_LEARNING (16 * MIB)

/* It starts zeroed, but for `real` and `learns`. Times are in nanoseconds. */
struct decay_clock {
    bool learns;
    uint64_t real, shown; /* at the last reading */
    uint64_t learnt;      /* what the decay time has become, or 0 */

    /* The last pause in which memory was released, until that is wanted back. */
    uint64_t pause_start;
    size_t footprint_before, footprint_after;
};

static inline bool decay_clock_released_much(const struct decay_clock *clock)
{
    return clock->footprint_before - clock->footprint_after >= DECAY_WORTH_LEARNING;
}

/* Returns the time for a tick. */
static inline uint64_t decay_clock_read(struct decay_clock *clock, uint64_t now, uint64_t decay,
                                        size_t footprint)
{
    uint64_t passed = now - clock->real;
    clock->real = now;
    clock->shown += clock->learnt > decay
                        ? (uint64_t)((double)passed * (double)decay / (double)clock->learnt)
                        : passed;
    uint64_t pause = now - clock->pause_start;
    bool is_wanted_back = decay_clock_released_much(clock) &&
                          footprint >= (clock->footprint_before + clock->footprint_after) / 2;
    if (is_wanted_back && pause < DECAY_LONGEST_LEARNT)
        clock->learnt = min_size(pause + pause / 2, DECAY_LONGEST_LEARNT);
    if (is_wanted_back || pause >= DECAY_LONGEST_LEARNT)
        clock->footprint_before = clock->footprint_after = 0;
    return clock->shown;
}

/* After a tick that has brought the footprint down. One pause can take several. */
static inline void decay_clock_note_release(struct decay_clock *clock, uint64_t decay,
                                            size_t footprint, size_t released)
{
    if (!clock->learns || released == 0)
        return;
    if (clock->footprint_before < footprint + released) {
        clock->footprint_before = footprint + released;
        clock->pause_start = clock->real - max_size(clock->learnt, decay);
    }
    clock->footprint_after = footprint;
    if (decay_clock_released_much(clock))
        clock->learnt = 0;
}
