#include "heap/thread_cache.h"

#include "base/check.h"
#include "heap/heap.h"

/* `has_file` is constant in each copy of `get` and `put`, so that the usual one calls nothing. */
INLINED bool try_lock(struct heap *heap, bool has_file)
{
    if (has_file)
        stats_file_verify(&heap->stats);
    return heap_try_lock(heap);
}

INLINED void unlock(struct heap *heap, bool has_file)
{
    if (has_file && stats_file_is_mapped(&heap->stats))
        stats_file_write(&heap->stats, &heap->live.page->counters);
    heap_unlock(heap);
}

INLINED void *get(struct heap *heap, size_t size, bool has_file)
{
    struct thread_caches *cache = &heap->caches;
    /* Without the lock, this is only a guess. */
    uint32_t index = LOAD(cache->count);
    while (index-- != 0 && (uint32_t)LOAD(cache->entries[index]) != size)
        continue;
    if (index == UINT32_MAX || !reentry_try_enter())
        return NULL;
    char *data = NULL;
    if (try_lock(heap, has_file)) {
        uint64_t entry = cache->entries[index];
        if (index < cache->count && entry_size(entry) == size) {
            for (STORE(cache->count, cache->count - 1); index < cache->count; index++)
                STORE(cache->entries[index], cache->entries[index + 1]);
            data = entry_data(&heap->sizes, entry);
            STORE(*size_cache_slot(&heap->sizes, data), entry);
            cache->hits++;
            cache->hit_bytes += size;
            cache->allowance += align_up(size, heap->vm.region.page_size);
            struct live_page *page = heap->live.page;
            counters_add_get(live_page_begin(page), ROUTE_POOL_HIT, size);
            live_page_end(page);
        }
        unlock(heap, has_file);
    }
    reentry_mark(false);
    return data;
}

INLINED bool put(struct heap *heap, void *data, uint64_t entry, bool has_file)
{
    if (!entry_is_live(entry) || !reentry_try_enter())
        return false;
    struct thread_caches *cache = &heap->caches;
    bool is_cached = false;
    if (try_lock(heap, has_file)) {
        /* Only a holder of the heap's lock takes an entry away. */
        uint64_t *slot = size_cache_slot(&heap->sizes, data);
        size_t span = align_up(entry_size(entry), heap->vm.region.page_size);
        is_cached =
            cache->count < THREAD_CACHE_LENGTH && span <= cache->allowance && LOAD(*slot) == entry;
        if (is_cached) {
            STORE(cache->entries[cache->count], entry);
            STORE(cache->count, cache->count + 1);
            STORE(*slot, entry | ENTRY_CACHED);
            cache->allowance -= span;
            struct live_page *page = heap->live.page;
            counters_add_reclaim(live_page_begin(page), entry_size(entry));
            live_page_end(page);
        }
        unlock(heap, has_file);
    }
    reentry_mark(false);
    return is_cached;
}

NOINLINE void *get_with_file(struct heap *heap, size_t size)
{
    return get(heap, size, true);
}

NOINLINE bool put_with_file(struct heap *heap, void *data, uint64_t entry)
{
    return put(heap, data, entry, true);
}

void *thread_cache_get(struct heap *heap, size_t size)
{
    if (own_private_cache.cache != NULL)
        return private_cache_get(size);
    return stats_file_is_mapped(&heap->stats) ? get_with_file(heap, size) : get(heap, size, false);
}

bool thread_cache_put(struct heap *heap, void *data)
{
    uint64_t entry = size_cache_find(&heap->sizes, data);
    if (own_private_cache.cache != NULL || entry_is_private(entry))
        return private_cache_put(heap, data, entry);
    return stats_file_is_mapped(&heap->stats) ? put_with_file(heap, data, entry)
                                              : put(heap, data, entry, false);
}

void thread_caches_flush_shared(struct heap *heap)
{
    struct thread_caches *cache = &heap->caches;
    struct backend *backend = heap->backend;
    counters_add_reuses(backend->counters, cache->hits, cache->hit_bytes);
    cache->hits = cache->hit_bytes = 0;
    for (uint32_t index = 0; index < cache->count; index++) {
        char *data = entry_data(&heap->sizes, cache->entries[index]);
        STORE(*size_cache_slot(&heap->sizes, data), 0);
        backend->calls->reclaim(backend, data, NULL);
    }
    STORE(cache->count, 0);
}

void thread_caches_flush_all(struct heap *heap, bool closes)
{
    thread_caches_flush_shared(heap);
    private_caches_flush(heap, closes);
}

void thread_caches_after_fork_in_child(struct heap *heap)
{
    heap->caches = (struct thread_caches){.are_on = heap->caches.are_on};
    private_caches_after_fork_in_child(heap);
    size_cache_clear(&heap->sizes);
}

const char *thread_caches_check(struct heap *heap)
{
    const struct thread_caches *cache = &heap->caches;
    CHECK(cache->count <= (cache->are_on ? THREAD_CACHE_LENGTH : 0));
    for (const uint64_t *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        const char *data = entry_data(&heap->sizes, *entry);
        CHECK(size_cache_find(&heap->sizes, data) == (*entry | ENTRY_CACHED));
        CHECK(heap->backend->calls->size_of(heap->backend, data) == entry_size(*entry));
    }
    return private_caches_check(heap);
}
