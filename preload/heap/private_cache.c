#include "heap/private_cache.h"

#include "base/check.h"
#include "heap/heap.h"

#define COLLISIONS_FOR_A_CACHE 16

/* At this rate, the backend takes about a tenth of a core. */
#define HOT_GETS 256
#define HOT_PERIOD (2 * NS_PER_MS)

/* A spare serves a request of down to this part of its size, if that leaves at most so much. */
#define MOST_OVERSIZE 8
#define MOST_WASTE (8 * MIB)

THREAD_LOCAL struct own_private_cache own_private_cache;

static uint64_t entry_for(struct heap *heap, const struct private_cache *cache,
                          const struct held_buffer *held)
{
    size_t place = (size_t)(cache - heap->private_caches.all) * PRIVATE_CACHE_LENGTH +
                   (size_t)(held - cache->held);
    return entry_make(&heap->sizes, held->data, ENTRY_CACHED | ENTRY_PRIVATE | place);
}

static struct private_cache *cache_of(struct heap *heap, uint64_t entry)
{
    return &heap->private_caches.all[entry_size(entry) / PRIVATE_CACHE_LENGTH];
}

static struct held_buffer *held_of(struct heap *heap, uint64_t entry)
{
    return &cache_of(heap, entry)->held[entry_size(entry) % PRIVATE_CACHE_LENGTH];
}

/* Returns NULL rather than wait, or if the caller's cache was closed. */
INLINED struct private_cache *try_lock_own(void)
{
    struct private_cache *cache = own_private_cache.cache;
    if (cache == NULL || !lock_try(&cache->lock))
        return NULL;
    if (cache->epoch == own_private_cache.epoch)
        return cache;
    lock_drop(&cache->lock);
    return own_private_cache.cache = NULL;
}

INLINED void *lend(struct private_cache *cache, size_t size)
{
    size_t waste = min_size(size * (MOST_OVERSIZE - 1), MOST_WASTE) + 1;
    struct held_buffer *tightest = NULL;
    /* Without branches, which mixed sizes would mispredict. */
    for (struct held_buffer *at = cache->held; at < cache->held + PRIVATE_CACHE_LENGTH; at++) {
        size_t over = (at->capacity - size) | -(size_t)(at->size != 0);
        tightest = over < waste ? at : tightest;
        waste = min_size(over, waste);
    }
    if (tightest == NULL)
        return NULL;
    STORE(tightest->size, (uint32_t)size);
    cache->hits++;
    cache->hit_bytes += size;
    return tightest->data;
}

void *private_cache_get(size_t size)
{
    if (size >= ENTRY_PRIVATE || !reentry_try_enter())
        return NULL;
    void *data = NULL;
    struct private_cache *cache = try_lock_own();
    if (cache != NULL) {
        data = lend(cache, size);
        lock_drop(&cache->lock);
    }
    reentry_mark(false);
    return data;
}

INLINED bool take_back(struct heap *heap, void *data, uint64_t entry)
{
    struct private_cache *cache = cache_of(heap, entry);
    if (!lock_try(&cache->lock))
        return false;
    struct held_buffer *held = held_of(heap, entry);
    bool is_lent = held->data == data && held->size != 0;
    if (is_lent)
        STORE(held->size, 0);
    lock_drop(&cache->lock);
    return is_lent;
}

static bool adopt(struct heap *heap, void *data, uint64_t entry)
{
    struct private_cache *cache = try_lock_own();
    if (cache == NULL)
        return false;
    struct held_buffer *held = cache->held;
    while (held < cache->held + PRIVATE_CACHE_LENGTH && held->capacity != 0)
        held++;
    bool is_adopted = false;
    if (held < cache->held + PRIVATE_CACHE_LENGTH) {
        held->data = data;
        is_adopted = size_cache_replace(size_cache_slot(&heap->sizes, data), entry,
                                        entry_for(heap, cache, held));
        held->capacity = is_adopted ? (uint32_t)entry_size(entry) : 0;
    }
    lock_drop(&cache->lock);
    return is_adopted;
}

bool private_cache_put(struct heap *heap, void *data, uint64_t entry)
{
    if (!reentry_try_enter())
        return false;
    bool is_cached = entry_is_private(entry) ? take_back(heap, data, entry)
                                             : entry_is_live(entry) && adopt(heap, data, entry);
    reentry_mark(false);
    return is_cached;
}

size_t private_cache_size_of(struct heap *heap, const void *data, uint64_t entry)
{
    /* A flush changes the entry before the slot, and the buffer cannot return while it is lent. */
    size_t size = LOAD(held_of(heap, entry)->size);
    return size_cache_find(&heap->sizes, data) == entry ? size : 0;
}

/* ---- Under the heap's lock ---- */

/* The backend counts that as a get and a reclaim, in place of the hit that lent the buffer. */
static void trim(struct heap *heap, struct private_cache *cache, const struct held_buffer *held)
{
    struct request request = {.alignment = 1, .flags = GET_RESIZED, .from = held->data};
    type_init_bytes(&request.type, held->size, 0);
    if (!heap->backend->calls->resize(heap->backend, &request, &(struct lease){0}))
        return;
    cache->hits--;
    cache->hit_bytes -= held->size;
}

/* With the cache's lock too. */
static void let_go(struct heap *heap, struct private_cache *cache, struct held_buffer *held)
{
    bool is_whole = held->size == held->capacity;
    if (held->size != 0 && !is_whole)
        trim(heap, cache, held);
    STORE(*size_cache_slot(&heap->sizes, held->data),
          is_whole ? entry_make(&heap->sizes, held->data, held->size) : 0);
    if (held->size == 0)
        heap->backend->calls->reclaim(heap->backend, held->data, NULL);
    held->capacity = 0;
    STORE(held->size, 0);
}

void private_caches_flush(struct heap *heap, bool closes)
{
    struct private_caches *caches = &heap->private_caches;
    struct private_cache *end = caches->all + min_size(caches->opened, PRIVATE_CACHES);
    for (struct private_cache *cache = caches->all; cache < end; cache++) {
        lock_take(&cache->lock);
        for (size_t index = 0; index < PRIVATE_CACHE_LENGTH; index++) {
            if (cache->held[index].capacity != 0)
                let_go(heap, cache, &cache->held[index]);
        }
        counters_add_reuses(heap->backend->counters, cache->hits, cache->hit_bytes);
        cache->hits = cache->hit_bytes = 0;
        cache->epoch += closes;
        lock_drop(&cache->lock);
    }
    if (!closes)
        return;
    STORE(caches->opened, 0);
    caches->is_hot = false;
}

void private_cache_let_go(struct heap *heap, uint64_t entry)
{
    struct private_cache *cache = cache_of(heap, entry);
    lock_take(&cache->lock);
    let_go(heap, cache, held_of(heap, entry));
    lock_drop(&cache->lock);
}

void private_cache_note_miss(struct heap *heap, size_t size)
{
    struct private_cache *cache = try_lock_own();
    if (cache == NULL)
        return;
    struct held_buffer *closest = NULL;
    for (struct held_buffer *at = cache->held; at < cache->held + PRIVATE_CACHE_LENGTH; at++) {
        /* The new buffer will serve for that size too. */
        bool is_replaced = at->capacity < size && at->capacity >= size / MOST_OVERSIZE;
        if (at->size == 0 && is_replaced && (closest == NULL || at->capacity > closest->capacity))
            closest = at;
    }
    if (closest != NULL)
        let_go(heap, cache, closest);
    lock_drop(&cache->lock);
}

bool private_caches_may_keep_spares(const struct heap *heap, size_t size)
{
    const struct private_caches *caches = &heap->private_caches;
    size_t most = caches->true_peak + caches->true_peak / HOT_ALLOWANCE_SHARE + HOT_ALLOWANCE;
    /* Under a limit, spares would make others spill. */
    return caches->is_hot && heap->backend->router->options.limit == TARN_NO_LIMIT &&
           heap->backend->counters->of[COUNTER_LIVE_BYTES] + size <= most;
}

void private_caches_note_get(struct heap *heap, bool were_flushed)
{
    struct private_caches *caches = &heap->private_caches;
    if (were_flushed)
        caches->true_peak =
            max_size(caches->true_peak, heap->backend->counters->of[COUNTER_LIVE_BYTES]);
    if (++caches->gets < HOT_GETS)
        return;
    uint64_t now = heap->vm.region.hooks->now();
    /* Speed alone is no reason to give the program a thread. */
    caches->is_hot |= now - caches->counting_since < HOT_PERIOD && LOAD(heap->decay.is_running);
    caches->counting_since = now;
    caches->gets = 0;
}

void private_caches_consider_caller(struct heap *heap)
{
    struct private_caches *caches = &heap->private_caches;
    struct own_private_cache *own = &own_private_cache;
    if (own->cache != NULL && own->cache->epoch != own->epoch)
        own->cache = NULL;
    if (heap_thread.collisions < COLLISIONS_FOR_A_CACHE && !caches->is_hot)
        return;
    heap_thread.collisions = 0;
    /* The file of --stats has every event at once, so its threads take turns in any case. */
    if (!heap->caches.are_on || own->cache != NULL || stats_file_is_mapped(&heap->stats) ||
        heap->options->decay == DECAY_NEVER || heap->vm.is_lazy)
        return;
    if (!LOAD(heap->decay.is_running)) {
        heap_thread.starts_decay |= !caches->is_hot;
        caches->is_hot = false;
        return;
    }
    own->cache = &caches->all[caches->opened % PRIVATE_CACHES];
    own->epoch = own->cache->epoch;
    STORE(caches->opened, caches->opened + 1);
    caches->most_opened = max_size(caches->most_opened, caches->opened);
}

void private_caches_after_fork_in_child(struct heap *heap)
{
    /* After a fork that ran no handlers, what they hold stays lent in the parent's router. After
     * any, a closed one may be locked, by a thread that was finding out. */
    struct private_caches *caches = &heap->private_caches;
    memset(caches, 0,
           offsetof(struct private_caches, all) +
               min_size(caches->most_opened, PRIVATE_CACHES) * sizeof *caches->all);
    own_private_cache.cache = NULL;
    heap_thread.collisions = 0;
}

static const char *check(struct heap *heap, const struct private_cache *cache, bool is_open)
{
    for (const struct held_buffer *at = cache->held; at < cache->held + PRIVATE_CACHE_LENGTH;
         at++) {
        CHECK(at->size <= at->capacity);
        if (at->capacity == 0)
            continue;
        CHECK(is_open);
        CHECK(size_cache_find(&heap->sizes, at->data) == entry_for(heap, cache, at));
        CHECK(heap->backend->calls->size_of(heap->backend, at->data) == at->capacity);
    }
    return NULL;
}

const char *private_caches_check(struct heap *heap)
{
    struct private_caches *caches = &heap->private_caches;
    const char *broken = NULL;
    for (size_t index = 0; index < min_size(caches->most_opened, PRIVATE_CACHES); index++) {
        lock_take(&caches->all[index].lock);
        if (broken == NULL)
            broken = check(heap, &caches->all[index], caches->opened > index);
        lock_drop(&caches->all[index].lock);
    }
    return broken;
}
