#include "heap/thread_cache.h"

#include "base/check.h"
#include "heap/heap.h"

#define COLLISIONS_FOR_A_CACHE 16

/* Constant in each copy of `get` and `put`, so that the usual one calls nothing. */
enum kind {
    PRIVATE,
    SHARED,
    SHARED_WITH_FILE
};

static THREAD_LOCAL struct {
    struct thread_cache *cache; /* or NULL */
    uint64_t epoch;
} own;

/* Returns false rather than wait, or if the cache was closed. */
INLINED bool try_lock(struct heap *heap, struct thread_cache *cache, enum kind kind)
{
    if (kind == SHARED_WITH_FILE)
        stats_file_verify(&heap->stats);
    if (kind != PRIVATE)
        return heap_try_lock(heap);
    if (!lock_try(&cache->lock))
        return false;
    if (cache->epoch == own.epoch)
        return true;
    lock_drop(&cache->lock);
    own.cache = NULL;
    return false;
}

INLINED void unlock(struct heap *heap, struct thread_cache *cache, enum kind kind)
{
    if (kind == SHARED_WITH_FILE && stats_file_is_mapped(&heap->stats))
        stats_file_write(&heap->stats, &heap->live.page->counters);
    if (kind != PRIVATE)
        heap_unlock(heap);
    else
        lock_drop(&cache->lock);
}

INLINED void *get(struct heap *heap, struct thread_cache *cache, size_t size, enum kind kind)
{
    /* Without the lock, this is only a guess. */
    uint32_t index = LOAD(cache->count);
    while (index-- != 0 && (uint32_t)LOAD(cache->entries[index]) != size)
        continue;
    if (index == UINT32_MAX || !reentry_try_enter())
        return NULL;
    char *data = NULL;
    if (try_lock(heap, cache, kind)) {
        uint64_t entry = cache->entries[index];
        if (index < cache->count && entry_size(entry) == size) {
            for (STORE(cache->count, cache->count - 1); index < cache->count; index++)
                STORE(cache->entries[index], cache->entries[index + 1]);
            cache->hits++;
            cache->hit_bytes += size;
            data = entry_data(&heap->sizes, entry);
            STORE(*size_cache_slot(&heap->sizes, data), entry);
        }
        if (kind != PRIVATE && data != NULL) {
            struct live_page *page = heap->live.page;
            heap->caches.allowance += align_up(size, heap->vm.region.page_size);
            counters_add_get(live_page_begin(page), ROUTE_POOL_HIT, size);
            live_page_end(page);
        }
        unlock(heap, cache, kind);
    }
    reentry_mark(false);
    return data;
}

INLINED bool put(struct heap *heap, struct thread_cache *cache, void *data, enum kind kind)
{
    uint64_t *slot = size_cache_slot(&heap->sizes, data);
    uint64_t entry = size_cache_find(&heap->sizes, data);
    if (!entry_is_live(entry) || !reentry_try_enter())
        return false;
    bool is_cached = false;
    if (try_lock(heap, cache, kind)) {
        /* Only a holder of the heap's lock takes an entry away. */
        size_t span = align_up(entry_size(entry), heap->vm.region.page_size);
        is_cached = cache->count < THREAD_CACHE_LENGTH &&
                    (kind != PRIVATE ? span <= heap->caches.allowance && LOAD(*slot) == entry
                                     : size_cache_replace(slot, entry, entry | ENTRY_CACHED));
        if (is_cached) {
            STORE(cache->entries[cache->count], entry);
            STORE(cache->count, cache->count + 1);
        }
        if (is_cached && kind != PRIVATE) {
            struct live_page *page = heap->live.page;
            STORE(*slot, entry | ENTRY_CACHED);
            heap->caches.allowance -= span;
            counters_add_reclaim(live_page_begin(page), entry_size(entry));
            live_page_end(page);
        }
        unlock(heap, cache, kind);
    }
    reentry_mark(false);
    return is_cached;
}

NOINLINE void *get_otherwise(struct heap *heap, size_t size)
{
    return own.cache != NULL ? get(heap, own.cache, size, PRIVATE)
                             : get(heap, &heap->caches.shared, size, SHARED_WITH_FILE);
}

NOINLINE bool put_otherwise(struct heap *heap, void *data)
{
    return own.cache != NULL ? put(heap, own.cache, data, PRIVATE)
                             : put(heap, &heap->caches.shared, data, SHARED_WITH_FILE);
}

void *thread_cache_get(struct heap *heap, size_t size)
{
    bool is_plain = own.cache == NULL && !stats_file_is_mapped(&heap->stats);
    return is_plain ? get(heap, &heap->caches.shared, size, SHARED) : get_otherwise(heap, size);
}

bool thread_cache_put(struct heap *heap, void *data)
{
    bool is_plain = own.cache == NULL && !stats_file_is_mapped(&heap->stats);
    return is_plain ? put(heap, &heap->caches.shared, data, SHARED) : put_otherwise(heap, data);
}

static void flush(struct heap *heap, struct thread_cache *cache)
{
    struct backend *backend = heap->backend;
    if (cache->hits != 0) {
        uint64_t *counters = backend->counters->of;
        counters[COUNTER_GETS] += cache->hits;
        counters[COUNTER_POOL_HITS] += cache->hits;
        counters[COUNTER_RECLAIMS] += cache->hits;
        counters[COUNTER_REQUESTED_BYTES] += cache->hit_bytes;
        cache->hits = cache->hit_bytes = 0;
    }
    for (uint32_t index = 0; index < cache->count; index++) {
        char *data = entry_data(&heap->sizes, cache->entries[index]);
        STORE(*size_cache_slot(&heap->sizes, data), 0);
        backend->calls->reclaim(backend, data, NULL);
    }
    STORE(cache->count, 0);
}

static void flush_private(struct heap *heap, struct thread_cache *cache, bool closes)
{
    lock_take(&cache->lock);
    flush(heap, cache);
    cache->epoch += closes;
    lock_drop(&cache->lock);
}

void thread_caches_flush_own(struct heap *heap)
{
    flush(heap, &heap->caches.shared);
    if (own.cache != NULL && own.cache->epoch != own.epoch)
        own.cache = NULL;
    if (own.cache != NULL)
        flush_private(heap, own.cache, false);
}

void thread_caches_flush_all(struct heap *heap, bool closes)
{
    struct thread_caches *caches = &heap->caches;
    flush(heap, &caches->shared);
    for (size_t index = 0; index < min_size(caches->opened, PRIVATE_CACHES); index++)
        flush_private(heap, &caches->private[index], closes);
    if (closes)
        STORE(caches->opened, 0);
}

void thread_caches_note_contention(struct heap *heap)
{
    struct thread_caches *caches = &heap->caches;
    if (heap_thread.collisions < COLLISIONS_FOR_A_CACHE)
        return;
    heap_thread.collisions = 0;
    /* The file of --stats has every event at once, so its threads take turns in any case. */
    if (!caches->are_on || own.cache != NULL || stats_file_is_mapped(&heap->stats) ||
        heap->options->decay == DECAY_NEVER || heap->vm.is_lazy)
        return;
    if (!LOAD(heap->decay.is_running)) {
        heap_thread.starts_decay = true;
        return;
    }
    own.cache = &caches->private[caches->opened % PRIVATE_CACHES];
    own.epoch = own.cache->epoch;
    STORE(caches->opened, caches->opened + 1);
    caches->most_opened = max_size(caches->most_opened, caches->opened);
}

void thread_caches_after_fork_in_child(struct heap *heap)
{
    /* After a fork that ran no handlers, what they hold stays lent in the parent's router. After
     * any, a closed one may be locked, by a thread that was finding out. */
    struct thread_caches *caches = &heap->caches;
    caches->shared = (struct thread_cache){0};
    memset(caches->private, 0,
           min_size(caches->most_opened, PRIVATE_CACHES) * sizeof *caches->private);
    caches->opened = caches->most_opened = 0;
    own.cache = NULL;
    heap_thread.collisions = 0;
    size_cache_clear(&heap->sizes);
}

static const char *check(struct heap *heap, const struct thread_cache *cache, bool is_open)
{
    CHECK(cache->count <= (is_open ? THREAD_CACHE_LENGTH : 0));
    for (const uint64_t *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        const char *data = entry_data(&heap->sizes, *entry);
        CHECK(size_cache_find(&heap->sizes, data) == (*entry | ENTRY_CACHED));
        CHECK(heap->backend->calls->size_of(heap->backend, data) == entry_size(*entry));
    }
    return NULL;
}

const char *thread_caches_check(struct heap *heap)
{
    struct thread_caches *caches = &heap->caches;
    const char *broken = check(heap, &caches->shared, caches->are_on);
    for (size_t index = 0; index < min_size(caches->most_opened, PRIVATE_CACHES); index++) {
        lock_take(&caches->private[index].lock);
        if (broken == NULL)
            broken = check(heap, &caches->private[index], index < caches -> opened);
        lock_drop(&caches->private[index].lock);
    }
    return broken;
}
