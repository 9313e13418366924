/* What one call of the planner may spend: steps, time and memory. Also its source of chance, which
 * is seeded alike in every call. */
#pragma once

#include "base/arith.h"

struct work {
    uint64_t steps;
    uint64_t step_limit;
    uint64_t deadline;  /* on the monotonic clock; 0 for none */
    uint64_t next_look; /* the step at which to read the clock again */
    uint64_t seed;
    bool timed_out;
    bool out_of_memory;
};

/* Starts with no limit on steps. A time-out of 0 is none. */
struct work work_start(uint64_t timeout_ns);

/* Whether to stop: steps, time or memory have run out. */
bool work_is_over(struct work *work);

/* Lets so many more steps pass before the clock is read again. */
static inline void work_defer_clock(struct work *work, uint64_t steps)
{
    work->next_look = work->steps + steps;
}

/* The step count `steps` from now. */
static inline uint64_t work_after(const struct work *work, uint64_t steps)
{
    return steps > UINT64_MAX - work->steps ? UINT64_MAX : work->steps + steps;
}

static inline size_t work_random(struct work *work, size_t bound)
{
    return (scramble(scramble(++work->seed)) >> 8) % bound;
}

/* Returns a zeroed array for work_free, or NULL with `out_of_memory` set. */
void *work_alloc(struct work *work, size_t count, size_t size);
void work_free(void *array);

/* Returns the array, which may be NULL at first, with room for `count` items; it may have moved.
 * Without memory it returns the array as it was, with `out_of_memory` set. */
void *work_reach(struct work *work, void *array, size_t count, size_t size);

#define WORK_ALLOC(work, array, count) \
    (((array) = work_alloc(work, count, sizeof(__typeof__(*(array))))) != NULL)
#define WORK_REACH(work, array, count) \
    ((array) = work_reach(work, array, count, sizeof(__typeof__(*(array)))), !(work)->out_of_memory)
