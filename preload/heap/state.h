/* What heap.c, which serves buffers, shares with process.c, which follows the process's life. */
#pragma once

#include "heap/heap.h"
#include "router/router.h"
#include "unwind/stack.h"

/* A forked child starts a router of its own, on addresses behind its parent's. It never reuses the
 * buffers that it inherited, so their pages stay shared, and its counters are its own. */
struct generation {
    struct router router;
    struct generation *parent;
};

/* Guarded by the lock. NULL until the heap has started. */
extern struct generation *heap_current;

/* With --observe or --guard, buffers come from elsewhere, and the router only keeps count: it has
 * no block, and this is what its next spill gets. Guarded by the lock. */
extern void *heap_offered;

/* The kernel refuses glibc a mapping beyond its memory and swap, but would let the workspace grow.
 * So the next allocator answers such requests. Constant. */
extern size_t heap_largest_request;

void heap_lock(void);
void heap_unlock(void);
bool heap_is_locked_by_me(void);
bool heap_is_entered(void);

/* Bracket the router's work: lock, and bring the recording up to date; then publish the counters,
 * and unlock. If the decay thread is due, heap_leave starts it. */
void heap_begin(void);
void heap_begin_get(void); /* also creates the process's recording, if it has none */
void heap_end(void);

/* Releases, and records it. Under the lock. */
size_t heap_release_locked(enum release_cause cause, uint64_t argument, const struct stack *stack);

/* Unwinds into `storage` if anybody wants the stack, else returns NULL. Never under the lock. */
const struct stack *heap_unwind(struct stack *storage);
