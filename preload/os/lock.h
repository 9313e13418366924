/* A lock for sections of a few dozen instructions: one word, taken inline. A waiter backs off
 * before it sleeps, which leaves the guarded data in the holder's cache for several turns.
 * All zero is unlocked. Every call leaves errno alone. */
#pragma once

#include "os/sys.h"

enum lock_state {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_AWAITED
};

struct lock {
    uint32_t state;
};

void lock_wait(struct lock *lock);
void lock_wake(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
    uint32_t expected = LOCK_FREE;
    return __atomic_compare_exchange_n(&lock->state, &expected, LOCK_HELD, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static inline bool lock_is_free(const struct lock *lock)
{
    return LOAD(lock->state) == LOCK_FREE;
}

static inline void lock_take(struct lock *lock)
{
    if (!lock_try(lock))
        lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
    if (__atomic_exchange_n(&lock->state, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_AWAITED)
        lock_wake(lock);
}
