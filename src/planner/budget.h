/* What one call of the planner may spend: steps, time and memory. Also its random numbers, which
 * are seeded alike in every call. */
#pragma once

#include "base/arith.h"

struct budget {
    uint64_t steps;
    uint64_t step_limit;
    uint64_t deadline;        /* on the monotonic clock; 0 for none */
    uint64_t next_clock_read; /* the step at which to read the clock again */
    uint64_t seed;
    bool timed_out;
    bool out_of_memory;
};

/* Starts with no limit on steps. A time-out of 0 is none. */
struct budget budget_start(uint64_t timeout_ns);

/* Whether to stop: steps, time or memory have run out. */
bool budget_is_spent(struct budget *budget);

/* Lets so many more steps pass before the clock is read again. */
static inline void budget_defer_clock(struct budget *budget, uint64_t steps)
{
    budget->next_clock_read = budget->steps + steps;
}

/* The step count `steps` from now. */
static inline uint64_t budget_after(const struct budget *budget, uint64_t steps)
{
    return steps > UINT64_MAX - budget->steps ? UINT64_MAX : budget->steps + steps;
}

static inline size_t budget_random(struct budget *budget, size_t bound)
{
    return (scramble(scramble(++budget->seed)) >> 8) % bound;
}

/* Returns a zeroed array for budget_free, or NULL with `out_of_memory` set. */
void *budget_alloc(struct budget *budget, size_t count, size_t size);
void budget_free(void *array);

/* Returns the array, which may be NULL at first, with room for `count` items; it may have moved.
 * Without memory it returns the array as it was, with `out_of_memory` set. */
void *budget_reserve(struct budget *budget, void *array, size_t count, size_t size);

#define BUDGET_ALLOC(budget, array, count) \
    (((array) = budget_alloc(budget, count, sizeof(__typeof__(*(array))))) != NULL)
#define BUDGET_RESERVE(budget, array, count)                                       \
    ((array) = budget_reserve(budget, array, count, sizeof(__typeof__(*(array)))), \
     !(budget)->out_of_memory)
