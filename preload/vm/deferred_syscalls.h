/* System calls that are decided under the heap's lock and made after it, in the same order.
 *
 * The router goes on as if a chore were done, so its decisions do not depend on timing. Whoever is
 * lent pages that a chore has yet to reach waits for it, or does it. Nobody else waits. */
#pragma once

#include "os/lock.h"

typedef void chore_function(void *data, size_t size);
typedef void move_function(void *to, void *from, size_t size);

/* Held while chores run. It comes after the heap's lock. */
extern HIDDEN struct lock chores_lock;

/* How many chores must be done before this thread goes on, or 0. */
extern HIDDEN THREAD_LOCAL uint64_t chores_due;

/* These four need the heap's lock. The range is what the chore acts on, or what is being lent. */
void chores_add(chore_function *function, void *data, size_t size);
void chores_add_move(move_function *function, void *to, void *from, size_t size);
void chores_await(const void *data, size_t size);
void chores_finish_all(void);

void chores_do_due(void);

/* After the heap's lock: does what this thread has added or awaits. */
static inline void chores_do(void)
{
    if (chores_due != 0)
        chores_do_due();
}
