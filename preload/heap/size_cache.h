/* Tells the size of a recent buffer from its address, without a lock.
 *
 * An entry is one word: the buffer's page in the high half, its size in the low one, and a bit that
 * says that the program has freed it into a thread cache. Only cacheable buffers of the workspace
 * get one, and a live buffer may lose it at any time; its free then takes the heap's lock. The
 * entry of a cached buffer stays, which is how a double free is noticed. While a private cache has
 * the buffer, lent or not, the entry has both bits, and its place there instead of a size. */
#pragma once

#include "os/sys.h"

#define ENTRY_CACHED (UINT64_C(1) << 31)
#define ENTRY_PRIVATE (UINT64_C(1) << 30)
#define ENTRY_PAGE_SHIFT 12
#define SIZE_CACHE_BITS 14

/* It starts zeroed, but for the workspace's `base`. */
struct size_cache {
    char *base;
    uint64_t entries[1 << SIZE_CACHE_BITS];
};

static inline size_t entry_size(uint64_t entry)
{
    return entry & (ENTRY_PRIVATE - 1);
}

static inline bool entry_is_live(uint64_t entry)
{
    return (int32_t)entry > 0;
}

static inline bool entry_is_private(uint64_t entry)
{
    return (entry & ENTRY_PRIVATE) != 0;
}

static inline uint64_t entry_make(const struct size_cache *cache, const char *data, uint64_t low)
{
    return (uint64_t)(data - cache->base) >> ENTRY_PAGE_SHIFT << 32 | low;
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
static inline void size_cache_add(struct size_cache *cache, const void *data, size_t size)
{
    uint64_t page = (uint64_t)((const char *)data - cache->base) >> ENTRY_PAGE_SHIFT;
    uint64_t *slot = size_cache_slot(cache, data);
    uint64_t before = LOAD(*slot);
    if (size >= ENTRY_PRIVATE || page > UINT32_MAX || (before & ENTRY_CACHED) != 0)
        return;
    /* The owner of the entry that is there may be caching its buffer just now. */
    if (before == 0)
        STORE(*slot, entry_make(cache, data, size));
    else
        size_cache_replace(slot, before, entry_make(cache, data, size));
}

/* For a buffer that is the caller's. */
static inline void size_cache_remove(struct size_cache *cache, const void *data)
{
    if (size_cache_find(cache, data) != 0)
        STORE(*size_cache_slot(cache, data), 0);
}

/* For all live buffers that overlap the range. */
static inline void size_cache_remove_range(struct size_cache *cache, const void *data, size_t size)
{
    size = min_size(size, SIZE_CEILING);
    for (uint64_t *slot = cache->entries; slot < cache->entries + COUNT_OF(cache->entries);
         slot++) {
        uint64_t entry = LOAD(*slot);
        if (entry_is_live(entry) &&
            ranges_overlap(entry_data(cache, entry), entry_size(entry), data, size))
            size_cache_replace(slot, entry, 0);
    }
}

static inline void size_cache_clear(struct size_cache *cache)
{
    /* In a child, most pages of the table are shared or untouched, and can stay so. */
    for (size_t index = 0; index < COUNT_OF(cache->entries); index++) {
        if (cache->entries[index] != 0)
            cache->entries[index] = 0;
    }
}
