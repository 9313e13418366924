/* What heap.c, which serves buffers, shares with process.c, which follows the process's life. */
#pragma once

#include "heap/heap.h"
#include "os/lock.h"
#include "process/settings.h"
#include "router/router.h"
#include "stack/stack.h"

/* A forked child starts a router of its own, on addresses behind its parent's. It never reuses the
 * buffers that it inherited, so their pages stay shared, and its counters are its own. */
struct generation {
    struct router router;
    struct generation *parent;
    uintptr_t lent_end; /* no buffer has ever reached past it */
};

/* Guarded by the lock. NULL until the heap has started. */
extern HIDDEN struct generation *heap_current;

/* What the router's next spill gets, if that is no bigger. Guarded by the lock. With --observe or
 * --guard, all buffers come from elsewhere, and the router has no block and only keeps count. */
extern HIDDEN struct offer {
    void *data;
    size_t size;
} heap_offer;

/* The kernel refuses glibc a mapping beyond its memory and swap, but would let the workspace grow.
 * So the next allocator answers such requests. Constant. */
extern HIDDEN size_t heap_largest_request;

/* On a page that the kernel wipes in a child, to notice a fork that ran no handlers. */
extern HIDDEN bool *heap_is_same_process;

extern HIDDEN struct lock heap_mutex;

extern HIDDEN THREAD_LOCAL struct heap_thread {
    bool inside;
    bool locked;
    bool starts_decay;
    bool takes_sample;
    unsigned collisions; /* times that it found the lock taken */
    int saved_errno;
} heap_self;

static inline bool heap_try_lock(void)
{
    heap_self.locked = lock_try(&heap_mutex);
    if (!heap_self.locked)
        heap_self.collisions++;
    return heap_self.locked;
}

static inline void heap_lock(void)
{
    if (heap_try_lock())
        return;
    lock_wait(&heap_mutex);
    heap_self.locked = true;
}

/* For a section that added no chore and recorded nothing. */
static inline void heap_drop_lock(void)
{
    heap_self.locked = false;
    lock_drop(&heap_mutex);
}

/* Also does what had to wait for that. */
void heap_unlock(void);

/* Bracket the router's work: lock, empty the shelves, and bring the recording up to date; then
 * publish the counters, and unlock. If the decay thread is due, heap_leave starts it. */
void heap_begin(void);
void heap_begin_get(void); /* also creates the process's recording, if it has none */
void heap_end(void);

/* Releases, and records it. Under the lock. */
size_t heap_release_locked(enum release_cause cause, uint64_t argument, const struct stack *stack);

static inline bool heap_may_unwind(void)
{
    return settings.options.record != NULL || settings.options.guard;
}

/* Unwinds into `storage` if anybody wants the stack, else returns NULL. Never under the lock. */
const struct stack *heap_unwind(struct stack *storage);
