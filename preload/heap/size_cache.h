/* Tells the size of a recent buffer from its address, without a lock.
 *
 * An entry is one word: the buffer's page in the high half, its size in the low one, and a bit that
 * says that the program has freed it into a thread cache. Only cacheable buffers of the workspace
 * get one, and a live buffer may lose it at any time; its free then takes the heap's lock. The
 * entry of a cached buffer stays, which is how a double free is noticed. */
#pragma once

#include "os/sys.h"

#define ENTRY_CACHED (UINT64_C(1) << 31)
#define ENTRY_PAGE_SHIFT 12
#define SIZE_CACHE_BITS 12

/* It starts zeroed, but for the workspace's `base`. */
struct size_cache {
    char *base;
    uint64_t entries[1 << SIZE_CACHE_BITS];
};

static inline size_t entry_size(uint64_t entry)
{
    return entry & (ENTRY_CACHED - 1);
}

static inline bool entry_is_live(uint64_t entry)
{
    return (int32_t)entry > 0;
}

static inline char *entry_data(const struct size_cache *cache, uint64_t entry)
{
    return cache->base + (entry >> 32 << ENTRY_PAGE_SHIFT);
}

static inline uint64_t *size_cache_slot(struct size_cache *cache, const void *data)
{
    return &cache->entries[spread((uintptr_t)data >> ENTRY_PAGE_SHIFT, SIZE_CACHE_BITS)];
}

/* The entry of the buffer at `data`, live or cached, or 0. */
static inline uint64_t size_cache_find(struct size_cache *cache, const void *data)
{
    uint64_t entry = LOAD(*size_cache_slot(cache, data));
    return entry_data(cache, entry) == data ? entry : 0;
}

/* Fails if the slot no longer holds `entry`. */
static inline bool size_cache_replace(uint64_t *slot, uint64_t entry, uint64_t with)
{
    return __atomic_compare_exchange_n(slot, &entry, with, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* The rest needs the heap's lock. */
void size_cache_add(struct size_cache *cache, const void *data, size_t size);

/* For a buffer that is the caller's. */
static inline void size_cache_remove(struct size_cache *cache, const void *data)
{
    if (size_cache_find(cache, data) != 0)
        STORE(*size_cache_slot(cache, data), 0);
}

/* For all live buffers that overlap the range. */
void size_cache_remove_range(struct size_cache *cache, const void *data, size_t size);
void size_cache_clear(struct size_cache *cache);
