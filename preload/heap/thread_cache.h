/* The last few buffers that were freed, kept for a get of the same size without asking the backend.
 *
 * The shared cache is under the heap's lock, and is flushed before every use of the backend. So it
 * changes no placement and no counter: it is the top of the pool, only closer.
 *
 * A thread that keeps finding that lock taken gets a private cache. That is flushed by its owner's
 * next use of the backend, and all are before the footprint or the peak could rise, before any
 * release and before a fork. They exist only while the decay thread runs, which closes them on each
 * round; so a thread that ends leaves nothing behind.
 *
 * The backend counts a cached buffer as lent. Whatever must see every event, or place buffers its
 * own way, turns the caches off: a recording, a plan, and a decay of 0. */
#pragma once

#include "os/lock.h"

#define THREAD_CACHE_LENGTH 8
#define PRIVATE_CACHES 256 /* more threads than this share */

struct heap;

/* Processors fetch cache lines in pairs. */
struct thread_cache {
    _Alignas(128) struct lock lock; /* guards the rest; the shared cache uses the heap's instead */
    uint32_t count;
    uint64_t epoch; /* closing starts a new one */
    uint64_t hits;
    uint64_t hit_bytes;
    uint64_t entries[THREAD_CACHE_LENGTH]; /* of the size cache, the warmest last */
};

/* It starts zeroed, and off. The heap's lock guards all but the private caches. */
struct thread_caches {
    bool are_on;
    size_t allowance; /* what the shared cache may take before the decay thread must learn of it */
    size_t opened;    /* since the last closing; also read without the lock */
    size_t most_opened;
    struct thread_cache shared;
    struct thread_cache private[PRIVATE_CACHES];
};

/* Without the heap's lock, from outside tarn. They decline with NULL and false. */
void *thread_cache_get(struct heap *heap, size_t size);
bool thread_cache_put(struct heap *heap, void *data);

static inline bool thread_caches_are_open(const struct thread_caches *caches)
{
    return LOAD(caches->opened) != 0;
}

/* The rest needs the heap's lock. */

/* These hand buffers to the backend: those of the shared cache and the caller's, or all. Closing
 * also sends the threads back to the shared cache. */
void thread_caches_flush_own(struct heap *heap);
void thread_caches_flush_all(struct heap *heap, bool closes);

/* Gives the caller a private cache if it has met contention, or else asks for the decay thread. */
void thread_caches_note_contention(struct heap *heap);

void thread_caches_after_fork_in_child(struct heap *heap);
const char *thread_caches_check(struct heap *heap);
