/* System calls that are decided under the heap's lock and made after it, in the same order.
 *
 * The router goes on as if a call were made, so its decisions do not depend on timing. Whoever is
 * lent pages that a call has yet to reach waits for it, or makes it. Nobody else waits. */
#pragma once

#include "os/lock.h"

#define DEFERRED_QUEUE_LENGTH 1024

struct vm;
struct deferred_call;
typedef void deferred_function(struct vm *vm, const struct deferred_call *call);

struct deferred_call {
    deferred_function *run;
    struct vm *vm;
    char *data;
    char *from; /* the same, unless it is a move */
    size_t size;
};

/* It starts zeroed. */
struct deferred_queue {
    uint64_t added;   /* guarded by the heap's lock */
    uint64_t done;    /* written under the next */
    struct lock lock; /* held while calls run; it comes after the heap's */
    struct deferred_call calls[DEFERRED_QUEUE_LENGTH];
};

/* How many calls this thread sees to before it goes on, or 0. */
extern HIDDEN THREAD_LOCAL uint64_t deferred_due;

/* These four need the heap's lock. An optional call is left for later if another thread is making
 * calls: whoever flushes a cache adds some for buffers that were never its own. */
void deferred_add(struct deferred_queue *queue, struct deferred_call call);
void deferred_add_optional(struct deferred_queue *queue, struct deferred_call call);
void deferred_await(const struct deferred_queue *queue, const void *data, size_t size);
void deferred_run_all(struct deferred_queue *queue);

void deferred_run_due(struct deferred_queue *queue);

/* After the heap's lock: makes the calls that this thread has added or awaits. */
static inline void deferred_run(struct deferred_queue *queue)
{
    if (deferred_due != 0)
        deferred_run_due(queue);
}
