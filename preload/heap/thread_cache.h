/* The last few buffers that were freed, kept for a get of the same size without asking the backend.
 *
 * This cache is under the heap's lock, and is flushed before every use of the backend. So it
 * changes no placement and no counter: it is the top of the pool, only closer. A busy thread uses
 * one of heap/private_cache.h instead.
 *
 * The backend counts a cached buffer as lent. Whatever must see every event, or place buffers its
 * own way, turns both kinds off: a recording, a plan, and a decay of 0. */
#pragma once

#include "os/sys.h"

#define THREAD_CACHE_LENGTH 8

struct heap;

/* It starts zeroed, and off. The heap's lock guards it. */
struct thread_caches {
    bool are_on;
    uint32_t count;
    size_t allowance; /* what it may take before the decay thread must learn of it */
    uint64_t hits;
    uint64_t hit_bytes;
    uint64_t entries[THREAD_CACHE_LENGTH]; /* of the size cache, the warmest last */
};

/* Without the heap's lock, from outside tarn, for both kinds. They decline with NULL or false. */
void *thread_cache_get(struct heap *heap, size_t size);
bool thread_cache_put(struct heap *heap, void *data);

/* The rest needs the heap's lock. */

/* These hand buffers to the backend: those of the shared cache, or of the private ones too. Closing
 * also sends the threads back to the shared cache. */
void thread_caches_flush_shared(struct heap *heap);
void thread_caches_flush_all(struct heap *heap, bool closes);

void thread_caches_after_fork_in_child(struct heap *heap);
const char *thread_caches_check(struct heap *heap);
