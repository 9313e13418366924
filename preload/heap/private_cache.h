/* Buffers that one thread lends and takes back without the heap's lock, and with no write to memory
 * that other threads use.
 *
 * A thread gets such a cache when it keeps finding that lock taken, or when the heap is hot: asked
 * so often that its own time counts. A buffer joins the cache when it is freed, and stays there
 * while it is lent again, also for a smaller size and whichever thread frees it. The backend counts
 * it as lent all along. A flush hands the free ones back, and trims the lent ones to their size.
 *
 * All caches are flushed before the footprint or the peak could rise, before any release and before
 * a fork. Only a hot heap may pass its peak first, by a bounded amount. The caches exist while the
 * decay thread runs, which closes them on each round; so a thread that ends leaves nothing. */
#pragma once

#include "os/lock.h"

#define PRIVATE_CACHE_LENGTH 16
#define PRIVATE_CACHES 256 /* more threads than this share */

/* What spares may add to the peak of a hot heap: this much, and this part of the peak. */
#define HOT_ALLOWANCE (24 * MIB)
#define HOT_ALLOWANCE_SHARE 32

struct heap;

/* Processors fetch cache lines in pairs. */
struct private_cache {
    _Alignas(128) struct lock lock; /* guards the rest */
    uint64_t epoch;                 /* closing starts a new one */
    uint64_t hits;
    uint64_t hit_bytes;
    struct held_buffer {
        char *data;
        uint32_t capacity; /* its size to the backend; 0 in an empty slot */
        uint32_t size;     /* to the program, or 0 while it is free; also read without the lock */
    } held[PRIVATE_CACHE_LENGTH];
};

/* It starts zeroed. The heap's lock guards all but the caches themselves. */
struct private_caches {
    size_t opened; /* since the last closing; also read without the lock */
    size_t most_opened;
    bool is_hot; /* until the next closing */
    unsigned gets;
    uint64_t counting_since;
    size_t true_peak; /* of the live bytes, as far as they were seen with no spares among them */
    struct private_cache all[PRIVATE_CACHES];
};

extern HIDDEN THREAD_LOCAL struct own_private_cache {
    struct private_cache *cache; /* or NULL */
    uint64_t epoch;
} own_private_cache;

/* ---- Without the heap's lock. They decline with NULL, false and 0. ---- */

/* From outside tarn. `entry` is the size cache's for the buffer. */
void *private_cache_get(size_t size);
bool private_cache_put(struct heap *heap, void *data, uint64_t entry);

/* Of a buffer that a cache has lent to the caller. */
size_t private_cache_size_of(struct heap *heap, const void *data, uint64_t entry);

static inline bool private_caches_are_open(const struct private_caches *caches)
{
    return LOAD(caches->opened) != 0;
}

/* ---- Under it ---- */

/* Closing also sends the threads back to the shared cache. */
void private_caches_flush(struct heap *heap, bool closes);

/* Takes the buffer of that entry out of its cache. */
void private_cache_let_go(struct heap *heap, uint64_t entry);

/* The caller's cache had nothing for this size, so it gives up the spare that came closest. */
void private_cache_note_miss(struct heap *heap, size_t size);

/* Whether the backend may grow by this much while the caches keep their spares. */
bool private_caches_may_keep_spares(const struct heap *heap, size_t size);

/* After a get of the backend's. */
void private_caches_note_get(struct heap *heap, bool were_flushed);

/* Gives the caller a cache if it has earned one, or else asks for the decay thread. */
void private_caches_consider_caller(struct heap *heap);

void private_caches_after_fork_in_child(struct heap *heap);
const char *private_caches_check(struct heap *heap);
