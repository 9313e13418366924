#include "heap/size_cache.h"

void size_cache_add(struct size_cache *cache, const void *data, size_t size)
{
    uint64_t page = (uint64_t)((const char *)data - cache->base) >> ENTRY_PAGE_SHIFT;
    uint64_t *slot = size_cache_slot(cache, data);
    uint64_t before = LOAD(*slot);
    if (size >= ENTRY_CACHED || page > UINT32_MAX || (before & ENTRY_CACHED) != 0)
        return;
    /* The owner of the entry that is there may be caching its buffer just now. */
    if (before == 0)
        STORE(*slot, page << 32 | size);
    else
        size_cache_replace(slot, before, page << 32 | size);
}

void size_cache_remove_range(struct size_cache *cache, const void *data, size_t size)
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

void size_cache_clear(struct size_cache *cache)
{
    /* In a child, most pages of the table are shared or untouched, and can stay so. */
    for (size_t index = 0; index < COUNT_OF(cache->entries); index++) {
        if (cache->entries[index] != 0)
            cache->entries[index] = 0;
    }
}
