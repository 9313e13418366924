/* The cache of small blocks, over a stand-in that gives libc's blocks headers like glibc's. The
 * sanitizers then see every use of a block that the cache has given back. */
#include "heap/small_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "unit.h"

#define THREADS 4
#define SLOTS 64
#define FRONT 128

static atomic_size_t bytes_out, calls, faults;
static struct allocator table;

static void *stand_in_memalign(size_t alignment, size_t size)
{
    size_t chunk = chunk_for(size);
    size_t shift = alignment > CHUNK_STEP ? 0 : CHUNK_STEP;
    char *base = aligned_alloc(FRONT, align_up(FRONT + shift + chunk, FRONT));
    size_t *block = (size_t *)(void *)(base + FRONT + shift);
    block[-1] = chunk | CHUNK_PREVIOUS_IN_USE;
    block[1] = 0;
    block[chunk / sizeof *block - 1] = CHUNK_PREVIOUS_IN_USE;
    atomic_fetch_add_explicit(&bytes_out, chunk, memory_order_relaxed);
    atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    return block;
}

static void *stand_in_malloc(size_t size)
{
    return stand_in_memalign(1, size);
}

static size_t stand_in_usable_size(void *data)
{
    return chunk_of(data) - CHUNK_OVERHEAD;
}

static void stand_in_free(void *data)
{
    static void *first; /* the cache reads that one after freeing it */
    atomic_fetch_sub_explicit(&bytes_out, chunk_of(data), memory_order_relaxed);
    if (first == NULL)
        first = data;
    else
        free((char *)data - FRONT - (uintptr_t)data % FRONT);
}

static void start(void)
{
    if (table.malloc != NULL)
        return;
    table = (struct allocator){.malloc = stand_in_malloc,
                               .memalign = stand_in_memalign,
                               .free = stand_in_free,
                               .usable_size = stand_in_usable_size};
    assert_true(small_cache_start(&table));
    small_cache_open_shortcuts(true);
}

static size_t *get(size_t size, size_t alignment)
{
    size_t *block = small_cache_take(size, alignment);
    if (block == NULL)
        block = alignment == 1 ? table.malloc(size) : table.memalign(alignment, size);
    size_t usable = stand_in_usable_size(block);
    if ((uintptr_t)block % alignment != 0 || usable < size || usable > size + size / 32 + 64)
        faults++;
    block[0] = block[1] = (uintptr_t)block;
    return block;
}

static void give(size_t *block)
{
    if (block != NULL && (block[0] != (uintptr_t)block || block[1] != (uintptr_t)block))
        faults++;
    if (!small_cache_give(block))
        table.free(block);
}

static void request(void)
{
    static const size_t sizes[] = {0, 24, 25, 512, 512, 1016, 1017, 24576, 24576, 25600, 60000};
    size_t *blocks[2 * COUNT_OF(sizes)];
    for (size_t index = 0; index < COUNT_OF(blocks); index++)
        blocks[index] = get(sizes[index / 2], index % 2 != 0 ? 64 : 1);
    for (size_t index = 0; index < COUNT_OF(blocks); index++)
        give(blocks[index]);
}

TEST(a_steady_request_stops_reaching_glibc_until_the_cache_is_emptied)
{
    start();
    for (int round = 0; round < 50; round++)
        request();
    calls = 0;
    for (int round = 0; round < 50; round++)
        request();
    assert_int_equal(calls + faults, 0);
    assert_in_range(bytes_out, 1, small_caches_room());
    small_caches_empty();
    assert_int_equal(bytes_out + small_caches_room(), 0);
}

struct traffic {
    atomic_size_t seeds;
    atomic_size_t running;
    pthread_barrier_t *barrier; /* to wait at twice before ending, or NULL */
    _Atomic(size_t *) parcels[SLOTS];
};

static void *churn(void *context)
{
    struct traffic *traffic = context;
    uint64_t seed = (uint64_t)++traffic->seeds << 32;
    size_t *live[SLOTS] = {0};
    for (size_t step = 0; step < (traffic->barrier != NULL ? 3000 : 40000); step++) {
        size_t index = random_below(&seed, SLOTS);
        give(live[index]);
        size_t size = random_below(&seed, traffic->barrier != NULL || step % 8 == 0 ? 70000 : 300);
        live[index] = get(size, step % 4 == 0 ? 64 : 1);
        if (step % 16 == 0 && traffic->barrier == NULL)
            live[index] = atomic_exchange(&traffic->parcels[index], live[index]);
    }
    for (size_t index = 0; index < SLOTS; index++)
        give(live[index]);
    for (int times = 0; traffic->barrier != NULL && times < 2; times++)
        pthread_barrier_wait(traffic->barrier);
    traffic->running--;
    return NULL;
}

TEST(no_block_is_lent_twice_or_lost_while_another_thread_empties_the_caches)
{
    start();
    struct traffic traffic = {.running = THREADS};
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, churn, &traffic), 0);
    while (traffic.running != 0) {
        small_caches_empty();
        usleep(100);
    }
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    for (size_t index = 0; index < SLOTS; index++)
        give(traffic.parcels[index]);
    small_caches_empty();
    assert_int_equal(faults + bytes_out + small_caches_room(), 0);
}

TEST(the_caches_stay_within_their_bounds_and_end_with_their_threads)
{
    start();
    pthread_t threads[2 * SMALL_CACHE_IN_ALL / SMALL_CACHE_PER_THREAD];
    for (size_t count = 1; count <= COUNT_OF(threads); count += COUNT_OF(threads) - 1) {
        pthread_barrier_t barrier;
        pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
        struct traffic traffic = {.barrier = &barrier};
        for (size_t index = 0; index < count; index++)
            assert_int_equal(pthread_create(&threads[index], NULL, churn, &traffic), 0);
        pthread_barrier_wait(&barrier);
        size_t held = bytes_out;
        pthread_barrier_wait(&barrier);
        for (size_t index = 0; index < count; index++)
            pthread_join(threads[index], NULL);
        assert_in_range(held, 1, count == 1 ? SMALL_CACHE_PER_THREAD : SMALL_CACHE_IN_ALL);
        assert_int_equal(faults + bytes_out + small_caches_room(), 0);
    }
}
