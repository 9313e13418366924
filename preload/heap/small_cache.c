#include "heap/small_cache.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <string.h>

#include "os/log.h"
#include "os/metadata.h"
#include "os/reentry.h"

#define GLIBC_TRIMS_FROM (128 * KIB)

#define LARGEST_CHUNK (SMALL_LARGEST_EXACT << SMALL_DOUBLINGS)
#define RANGED_DEPTH 12

/* A block may be larger than asked for by this part, and by what glibc would not split off. */
#define WASTE_SHARE 64
#define WIDEST_ALIGNMENT 128

#define MISSES_FOR_A_CACHE 64
#define REFUSALS_FOR_A_FRESH_START 4096

/* A thread that has freed this much more than it allocated is tearing something down. A block that
 * stayed behind, in its own cache or another's, could keep glibc from trimming all of that. */
#define SURPLUS_FOR_OWN_CACHE (2 * MIB)
#define SURPLUS_FOR_ALL_CACHES (16 * MIB)

/* The last key whose value needs no allocation. A libc that dlmopen has loaded numbers its own keys
 * from 0 again, and yet shares their values. */
#define EXIT_KEY 31

static struct allocator glibc;

static pthread_key_t exit_key;
static size_t room_in_all;
static uint64_t emptied_at;

/* A cache is never unmapped. Its thread leaves it to a later one. */
static struct small_cache first_cache; /* a program of one thread needs no system call */
static struct small_cache *caches[SMALL_CACHES] = {&first_cache};
static bool are_stopped;

THREAD_LOCAL struct small_cache *own_small_cache;
struct small_cache_constants small_cache_constants;
static THREAD_LOCAL unsigned early_misses;
static THREAD_LOCAL size_t
    surplus; /* of the bytes that went to glibc over those that came from it */

/* Of a chunk below the largest. */
INLINED size_t class_of(size_t chunk)
{
    if (chunk <= SMALL_LARGEST_EXACT)
        return chunk / CHUNK_STEP;
    size_t doubling = (size_t)(__builtin_clzl(SMALL_LARGEST_EXACT) - __builtin_clzl(chunk));
    return SMALL_EXACT_CLASSES + ((doubling - 1) << SMALL_CLASS_BITS) +
           (chunk >> doubling) / (SMALL_LARGEST_EXACT >> SMALL_CLASS_BITS);
}

INLINED size_t *take_out(struct small_bin *bin, uint32_t index)
{
    size_t *block = bin->blocks[index];
    STORE(bin->blocks[index], bin->blocks[bin->count - 1]);
    STORE(bin->count, bin->count - 1);
    block[1] = 0;
    return block;
}

/* If glibc merges a block into the free one before it, its header goes on looking live. The mark
 * then sends a second free to glibc. Smaller blocks get the mark from glibc's own cache. */
static void release(size_t *block)
{
    if (chunk_of(block) > SMALL_LARGEST_EXACT + CHUNK_STEP && chunk_of(block) < LARGEST_CHUNK)
        block[1] = small_cache_constants.free_mark;
    glibc.free(block);
}

/* ---- Emptying ---- */

static void empty(struct small_cache *cache)
{
    for (struct small_bin *bin = cache->bins; cache->room != 0 && bin < cache->bins + SMALL_CLASSES;
         bin++) {
        while (bin->count != 0)
            release(take_out(bin, bin->count - 1));
        bin->limit = 0;
        bin->has_overflowed = false;
    }
    __atomic_fetch_sub(&room_in_all, cache->room, __ATOMIC_RELAXED);
    STORE(cache->room, 0);
    cache->refusals = 0;
}

static bool run_barrier_on_all_cores(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0 &&
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) == 0;
}

void small_caches_empty(void)
{
    /* After a fork that ran no handlers, another thread's arena may be locked for good. */
    if (LOAD(reentry_has_caught_up) || !*reentry_is_same_process)
        return;
    int saved = errno;
    bool is_mine[COUNT_OF(caches)];
    bool has_others = false;
    size_t count = 0;
    for (struct small_cache *cache; count < COUNT_OF(caches) && (cache = LOAD(caches[count]));
         count++) {
        is_mine[count] = LOAD(cache->room) != 0 &&
                         !__atomic_exchange_n(&cache->is_frozen, true, __ATOMIC_SEQ_CST);
        has_others |= is_mine[count] && cache != own_small_cache;
    }
    bool is_seen = has_others && run_barrier_on_all_cores();
    for (size_t index = 0; index < count; index++) {
        struct small_cache *cache = LOAD(caches[index]);
        if (!is_mine[index])
            continue;
        if ((is_seen || cache == own_small_cache) && !LOAD(cache->is_busy))
            empty(cache);
        STORE(cache->is_frozen, false);
    }
    errno = saved;
}

void small_caches_stop(void)
{
    STORE(are_stopped, true);
    small_caches_empty();
}

size_t small_caches_room(void)
{
    return LOAD(room_in_all);
}

/* ---- A thread's first and last call ---- */

static bool take_room(size_t size)
{
    if (LOAD(room_in_all) + size > SMALL_CACHE_IN_ALL)
        return false;
    if (__atomic_add_fetch(&room_in_all, size, __ATOMIC_RELAXED) <= SMALL_CACHE_IN_ALL)
        return true;
    __atomic_fetch_sub(&room_in_all, size, __ATOMIC_RELAXED);
    return false;
}

/* Threads that have gone quiet may hold all the room. */
static void share_room_anew(void)
{
    uint64_t last = LOAD(emptied_at);
    uint64_t now = sys_now();
    if (now - last > NS_PER_SECOND &&
        __atomic_compare_exchange_n(&emptied_at, &last, now, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        small_caches_empty();
}

static struct small_cache *claim_cache(void)
{
    for (struct small_cache **slot = caches; slot < caches + COUNT_OF(caches); slot++) {
        struct small_cache *cache = LOAD(*slot);
        if (cache == NULL) {
            struct small_cache *made = metadata_map(sizeof *made);
            if (made == NULL)
                return NULL;
            if (__atomic_compare_exchange_n(slot, &cache, made, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE))
                cache = made;
            else
                sys_unmap(made, sizeof *made);
        }
        if (!LOAD(cache->is_owned) &&
            !__atomic_exchange_n(&cache->is_owned, true, __ATOMIC_ACQUIRE))
            return cache;
    }
    return NULL;
}

/* What the thread frees after this goes to glibc. */
static void close_cache(void *unused)
{
    (void)unused;
    struct small_cache *cache = own_small_cache;
    if (cache == NULL)
        return;
    own_small_cache = NULL;
    if (small_cache_enter(cache)) {
        empty(cache);
        small_cache_leave(cache);
    }
    STORE(cache->is_owned, false);
}

/* A thread tries once. */
static void open_cache(void)
{
    int saved = errno;
    own_small_cache = claim_cache();
    if (own_small_cache != NULL && pthread_setspecific(exit_key, own_small_cache) != 0)
        close_cache(NULL);
    errno = saved;
}

/* ---- Misses ---- */

static bool deepen(struct small_cache *cache, struct small_bin *bin, size_t chunk)
{
    bool is_exact = chunk <= SMALL_LARGEST_EXACT;
    size_t room = is_exact ? chunk : chunk + (chunk >> SMALL_CLASS_BITS);
    if (bin->limit == (is_exact ? SMALL_DEPTH : RANGED_DEPTH) || LOAD(are_stopped))
        return false;
    if (cache->room + room > SMALL_CACHE_PER_THREAD || !take_room(room)) {
        cache->refusals++;
        return false;
    }
    STORE(cache->room, cache->room + room);
    bin->limit++;
    return true;
}

/* Makes room for the block that glibc is about to be asked for. */
NOINLINE void note_miss(size_t size)
{
    struct small_cache *cache = own_small_cache;
    if (cache == NULL && early_misses < MISSES_FOR_A_CACHE && ++early_misses == MISSES_FOR_A_CACHE)
        open_cache();
    surplus = excess(surplus, size + CHUNK_OVERHEAD + CHUNK_STEP);
    size_t chunk = chunk_for(min_size(size, LARGEST_CHUNK));
    if (chunk >= LARGEST_CHUNK || !small_cache_enter(cache))
        return;
    struct small_bin *bin = &cache->bins[class_of(chunk)];
    bool is_full_of_misfits = bin->count != 0 && bin->count == bin->limit;
    if ((bin->has_overflowed || is_full_of_misfits) && !deepen(cache, bin, chunk) &&
        is_full_of_misfits)
        release(take_out(bin, 0));
    bin->has_overflowed = false;
    /* The sizes that took the room may be out of use by now. */
    bool starts_afresh = cache->refusals >= REFUSALS_FOR_A_FRESH_START;
    bool is_crowded_out = starts_afresh && cache->room < SMALL_CACHE_PER_THREAD / 2;
    if (starts_afresh)
        empty(cache);
    small_cache_leave(cache);
    if (is_crowded_out)
        share_room_anew();
}

NOINLINE void turn_away(size_t *block, size_t chunk)
{
    struct small_cache *cache = own_small_cache;
    bool tears_down = surplus % SURPLUS_FOR_OWN_CACHE + chunk >= SURPLUS_FOR_OWN_CACHE;
    surplus += chunk;
    if (small_cache_enter(cache)) {
        if (chunk < LARGEST_CHUNK)
            cache->bins[class_of(chunk)].has_overflowed = true;
        if (tears_down)
            empty(cache);
        small_cache_leave(cache);
    }
    if (surplus >= SURPLUS_FOR_ALL_CACHES) {
        surplus = 0;
        small_caches_empty();
    }
    release(block);
}

/* The mark alone proves nothing, as the program may have stored a stale register there. */
static void die_if_cached(const size_t *block, size_t chunk)
{
    for (struct small_cache **slot = caches; slot < caches + COUNT_OF(caches) && LOAD(*slot);
         slot++) {
        const struct small_bin *bin = &LOAD(*slot)->bins[class_of(chunk)];
        for (uint32_t index = LOAD(bin->count); index-- != 0;) {
            if (LOAD(bin->blocks[index]) == block)
                die("double free of the block at %p", (const void *)block);
        }
    }
}

/* ---- The calls ---- */

INLINED void *find(size_t size, size_t alignment)
{
    struct small_cache *cache = own_small_cache;
    if (size >= LARGEST_CHUNK - CHUNK_OVERHEAD - CHUNK_STEP || !small_cache_enter(cache))
        return NULL;
    size_t chunk = chunk_for(size);
    struct small_bin *bin = &cache->bins[class_of(chunk)];
    size_t *found = NULL;
    for (uint32_t index = bin->count; found == NULL && index-- != 0;) {
        const size_t *block = bin->blocks[index];
        if (((uintptr_t)block & (alignment - 1)) == 0 &&
            chunk_of(block) - chunk <= chunk / WASTE_SHARE + CHUNK_SMALLEST)
            found = take_out(bin, index);
    }
    small_cache_leave(cache);
    return found;
}

static void *cached_malloc(size_t size)
{
    void *block = find(size, 1);
    if (block != NULL)
        return block;
    note_miss(size);
    return glibc.malloc(size);
}

static void *cached_calloc(size_t count, size_t size)
{
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total)) {
        void *block = find(total, 1);
        if (block != NULL)
            return memset(block, 0, chunk_of(block) - CHUNK_OVERHEAD);
        note_miss(total);
    }
    return glibc.calloc(count, size);
}

/* glibc judges any other alignment. */
INLINED void *find_aligned(size_t alignment, size_t size)
{
    if (alignment - sizeof(void *) > WIDEST_ALIGNMENT - sizeof(void *) ||
        (alignment & (alignment - 1)) != 0)
        return NULL;
    void *block = find(size, alignment);
    if (block == NULL)
        note_miss(size);
    return block;
}

static int cached_posix_memalign(void **result, size_t alignment, size_t size)
{
    void *block = find_aligned(alignment, size);
    if (block == NULL)
        return glibc.posix_memalign(result, alignment, size);
    *result = block;
    return 0;
}

static void *cached_aligned_alloc(size_t alignment, size_t size)
{
    void *block = find_aligned(alignment, size);
    return block != NULL ? block : glibc.aligned_alloc(alignment, size);
}

static void *cached_memalign(size_t alignment, size_t size)
{
    void *block = find_aligned(alignment, size);
    return block != NULL ? block : glibc.memalign(alignment, size);
}

/* Beyond its own cache's sizes, glibc would notice a block that is free already, and would trim its
 * heap after the last block above a large gap. Both are left to it. */
static bool matters_to_glibc(const size_t *block, size_t chunk)
{
    size_t next_header = __atomic_load_n(&block[chunk / sizeof *block - 1], __ATOMIC_RELAXED);
    return (next_header & CHUNK_PREVIOUS_IN_USE) == 0 ||
           ((__atomic_load_n(&block[-1], __ATOMIC_RELAXED) & CHUNK_PREVIOUS_IN_USE) == 0 &&
            __atomic_load_n(&block[-2], __ATOMIC_RELAXED) >= GLIBC_TRIMS_FROM);
}

static void cached_free(void *data)
{
    size_t *block = data;
    if (block == NULL)
        return;
    size_t chunk = chunk_of(block);
    if (((uintptr_t)block | chunk) % CHUNK_STEP != 0 || chunk < CHUNK_SMALLEST) {
        glibc.free(block);
    } else if (chunk < LARGEST_CHUNK && block[1] == small_cache_constants.free_mark) {
        die_if_cached(block, chunk);
        glibc.free(block);
    } else if (chunk >= LARGEST_CHUNK ||
               (chunk > SMALL_LARGEST_EXACT && matters_to_glibc(block, chunk)) ||
               !small_cache_push(own_small_cache, class_of(chunk), block)) {
        turn_away(block, chunk);
    }
}

/* Memory tagging, MALLOC_CHECK_ and valgrind all change what a block's size is. */
static bool has_known_headers(const struct allocator *next)
{
    size_t size = 3 * CHUNK_STEP - CHUNK_OVERHEAD - 1;
    size_t *block = next->malloc(size);
    if (block == NULL)
        return false;
    size_t usable = next->usable_size(block);
    bool is_known =
        usable % CHUNK_STEP == CHUNK_OVERHEAD && chunk_of(block) == usable + CHUNK_OVERHEAD;
    block[1] = scramble((uintptr_t)block);
    next->free(block);
    /* The block now lies in glibc's cache or in a fast bin, and stays mapped. */
    if (is_known)
        small_cache_constants.free_mark = block[1];
    return is_known && small_cache_constants.free_mark != 0;
}

static bool create_exit_key(void)
{
    pthread_key_t keys[EXIT_KEY + 1];
    size_t count = 0;
    while (count < COUNT_OF(keys) && pthread_key_create(&keys[count], close_cache) == 0 &&
           keys[count++] < EXIT_KEY)
        continue;
    for (size_t index = 0; index + 1 < count; index++)
        pthread_key_delete(keys[index]);
    exit_key = count != 0 ? keys[count - 1] : 0;
    return count != 0;
}

bool small_cache_start(struct allocator *next)
{
    if (!has_known_headers(next) || !create_exit_key())
        return false;
    glibc = *next;
    STORE(next->free, cached_free);
    STORE(next->malloc, cached_malloc);
    STORE(next->calloc, cached_calloc);
    STORE(next->posix_memalign, cached_posix_memalign);
    STORE(next->aligned_alloc, cached_aligned_alloc);
    STORE(next->memalign, cached_memalign);
    return true;
}
