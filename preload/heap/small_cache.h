/* A cache of small blocks for each thread, in front of glibc.
 *
 * glibc's own keeps seven blocks of each size up to 1 KiB, and none for aligned requests, which is
 * how every tensor is asked for. This one serves those too, and sizes up to 64 KiB. Its blocks stay
 * glibc's, with their sizes read from glibc's headers, so whoever bypasses tarn can still free
 * them.
 *
 * A bin starts with no room, and gains some only when a request misses after a block of its class
 * was turned away. So a thread that only allocates, or only frees, caches nothing.
 *
 * The owner takes no lock. Another thread that wants to empty a cache marks it as frozen, and has
 * the kernel run a barrier on every core (membarrier). After that, either it sees that the owner is
 * busy, or the owner sees the mark. Nobody ever waits, so a fork needs no handler. */
#pragma once

#include "heap/glibc_chunks.h"
#include "os/allocator.h"

#define SMALL_CACHE_PER_THREAD MIB
#define SMALL_CACHE_IN_ALL (16 * MIB)
#define SMALL_CACHES 256 /* more threads than this go without */

/* Up to this chunk, a class is one size. Beyond, each doubling has eight. */
#define SMALL_LARGEST_EXACT KIB
#define SMALL_CLASS_BITS 3
#define SMALL_DOUBLINGS 6
#define SMALL_EXACT_CLASSES (SMALL_LARGEST_EXACT / CHUNK_STEP + 1)
#define SMALL_CLASSES (SMALL_EXACT_CLASSES + (SMALL_DOUBLINGS << SMALL_CLASS_BITS))
#define SMALL_DEPTH 30

struct small_cache {
    bool is_busy;   /* its owner is using it */
    bool is_frozen; /* another thread is, or is about to */
    bool is_owned;

    /* The rest is for whichever of the two has it. */
    unsigned refusals; /* of more room */
    size_t room;       /* that the bins' limits stand for */

    /* Others read the counts and the blocks when they suspect a double free. */
    struct small_bin {
        uint32_t count;
        uint16_t limit;
        bool has_overflowed;
        size_t *blocks[SMALL_DEPTH]; /* the warmest last */
    } bins[SMALL_CLASSES];
};

extern HIDDEN THREAD_LOCAL struct small_cache *own_small_cache; /* or NULL */

extern HIDDEN struct small_cache_constants {
    /* In a free block's second word. It is glibc's own, so a block in either's cache is noticed. */
    size_t free_mark;
    size_t shortcut_below; /* a block's size; 0 while the shortcuts are closed */
} small_cache_constants;

/* Puts the cache's functions into a table of glibc's. Leaves it alone, and returns false, if blocks
 * do not have the headers that are expected. */
bool small_cache_start(struct allocator *glibc);

/* Frees the blocks of all threads, but those that are inside a call just now. It calls glibc, so
 * the caller holds no lock of tarn's. Leaves errno alone. */
void small_caches_empty(void);

/* For good, as when glibc is to overwrite every block that is freed. */
void small_caches_stop(void);

/* An upper bound of the bytes that the caches hold. */
size_t small_caches_room(void);

INLINED void small_cache_leave(struct small_cache *cache)
{
    STORE(cache->is_busy, false);
}

INLINED bool small_cache_enter(struct small_cache *cache)
{
    /* A signal handler may have interrupted the owner. */
    if (!LIKELY(cache != NULL && !LOAD(cache->is_busy)))
        return false;
    STORE(cache->is_busy, true);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (LIKELY(!LOAD(cache->is_frozen)))
        return true;
    small_cache_leave(cache);
    return false;
}

INLINED bool small_cache_push(struct small_cache *cache, size_t class, size_t *block)
{
    size_t mark = small_cache_constants.free_mark;
    if (!small_cache_enter(cache))
        return false;
    struct small_bin *bin = &cache->bins[class];
    uint32_t count = bin->count;
    bool has_room = count < bin->limit;
    if (LIKELY(has_room)) {
        block[1] = mark;
        STORE(bin->blocks[count], block);
        STORE(bin->count, count + 1);
    }
    small_cache_leave(cache);
    return has_room;
}

/* ---- Shortcuts, for the exported calls to try before the table ---- */

/* Whoever wraps the table's functions closes them, so as to see every call. */
static inline void small_cache_open_shortcuts(bool are_open)
{
    STORE(small_cache_constants.shortcut_below,
          are_open ? SMALL_LARGEST_EXACT - CHUNK_OVERHEAD + 1 : 0);
}

/* Returns the warmest block of that size if it has the alignment, a power of two. Else NULL. */
INLINED void *small_cache_take(size_t size, size_t alignment)
{
    struct small_cache *cache = own_small_cache;
    if (!LIKELY(size < LOAD(small_cache_constants.shortcut_below)) || !small_cache_enter(cache))
        return NULL;
    struct small_bin *bin = &cache->bins[chunk_for(size) / CHUNK_STEP];
    uint32_t count = bin->count;
    if (!LIKELY(count != 0 && ((uintptr_t)bin->blocks[count - 1] & (alignment - 1)) == 0)) {
        small_cache_leave(cache);
        return NULL;
    }
    size_t *block = bin->blocks[count - 1];
    STORE(bin->count, count - 1);
    small_cache_leave(cache);
    block[1] = 0;
    return block;
}

/* For NULL, or a pointer of the next allocator's. Returns false if it is still to be freed. */
INLINED bool small_cache_give(void *data)
{
    struct small_cache *cache = own_small_cache;
    size_t *block = data;
    if (!LIKELY(cache != NULL && block != NULL))
        return block == NULL && cache != NULL;
    /* Sizes that no chunk has fall into bins that never have room. */
    size_t chunk = chunk_of(block);
    return LIKELY(((uintptr_t)block | chunk) % CHUNK_STEP == 0) &&
           LIKELY(chunk - CHUNK_OVERHEAD < LOAD(small_cache_constants.shortcut_below)) &&
           LIKELY(block[1] != small_cache_constants.free_mark) &&
           small_cache_push(cache, chunk / CHUNK_STEP, block);
}
