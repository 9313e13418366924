/* Threads share the public handles. cmocka's checks are for the main thread, so workers count. */
#include <pthread.h>
#include <stdatomic.h>

#include "support/handles.h"

#define THREADS 4
#define STEPS 4000
#define SLOTS 16

struct stress {
    tarn_workspace *reusing;
    tarn_workspace *scoped;
    tarn_pool *pools[3]; /* two on the reusing workspace, and one on the heap */
    tarn_type *types[4];
    _Atomic(struct header *) slots[SLOTS]; /* any thread frees what another left here */
    atomic_uint_least64_t seeds;
    atomic_size_t errors;
};

/* The start of each buffer. */
struct header {
    tarn_pool *pool; /* or NULL */
    size_t words;
    uint64_t marks[];
};

static void expect(struct stress *stress, bool condition)
{
    if (!condition)
        stress->errors++;
}

static struct header *take(struct stress *stress, uint64_t *seed)
{
    size_t source = random_below(seed, COUNT_OF(stress->pools) + 1);
    tarn_pool *pool = source < COUNT_OF(stress->pools) ? stress->pools[source] : NULL;
    tarn_type *type = stress->types[random_below(seed, COUNT_OF(stress->types))];
    size_t size = pool != NULL ? tarn_type_size(type) : 64 + random_below(seed, 9000);
    void *data = NULL;
    expect(stress, (pool != NULL ? tarn_pool_get(pool, type, &data)
                                 : tarn_workspace_alloc(stress->reusing, size, &data)) == TARN_OK);
    struct header *header = data;
    if (header == NULL)
        return NULL;
    expect(stress, pool == NULL || tarn_type_equal(tarn_pool_type_of(pool, data), type));
    header->pool = pool;
    header->words = (size - sizeof *header) / sizeof *header->marks;
    for (size_t word = 0; word < header->words; word++)
        header->marks[word] = (uintptr_t)header;
    return header;
}

static void give_back(struct stress *stress, struct header *header)
{
    if (header == NULL)
        return;
    expect(stress, header->words != 0);
    for (size_t word = 0; word < header->words; word++)
        expect(stress, header->marks[word] == (uintptr_t)header);
    expect(stress,
           (header->pool != NULL ? tarn_pool_reclaim(header->pool, header)
                                 : tarn_workspace_free(stress->reusing, header)) == TARN_OK);
}

static void random_maintenance(struct stress *stress, uint64_t *seed)
{
    tarn_pool *pool = stress->pools[random_below(seed, COUNT_OF(stress->pools))];
    tarn_pool_options options = TARN_POOL_OPTIONS_INIT;
    options.workspace = stress->reusing;
    switch (random_below(seed, 40)) {
    case 0:
        tarn_pool_clear(pool);
        break;
    case 1:
        expect(stress, tarn_pool_reserve(pool, stress->types[0], 2) == TARN_OK);
        break;
    case 2:
        tarn_workspace_release(stress->reusing);
        break;
    case 3:
        expect(stress, tarn_pool_create(&options, &pool) == TARN_OK);
        expect(stress, tarn_pool_destroy(pool) == TARN_OK);
        break;
    default:
        expect(stress, tarn_pool_read(pool, TARN_POOL_LENT) <= SLOTS + THREADS);
        expect(stress, tarn_workspace_read(stress->reusing, TARN_WORKSPACE_CAPACITY) <= 64 * KIB);
    }
}

static void *trade_buffers(void *argument)
{
    struct stress *stress = argument;
    uint64_t seed = ++stress->seeds << 32;
    for (int step = 0; step < STEPS; step++) {
        struct header *header = take(stress, &seed);
        give_back(stress, atomic_exchange(&stress->slots[random_below(&seed, SLOTS)], header));
        random_maintenance(stress, &seed);
    }
    return NULL;
}

static void run_threads(void *(*work)(void *), struct stress *stress)
{
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, work, stress), 0);
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

TEST(threads_trade_buffers_of_shared_pools_and_a_workspace)
{
    tarn_workspace *workspace = REUSING(.limit = 64 * KIB);
    struct stress stress = {
        .reusing = workspace,
        .pools = {pool_on(workspace, false), pool_on(workspace, false), pool_on(NULL, false)},
        .types = {TYPE(F32, 16), TYPE(I32, 16), TYPE(F16, 30, 30), TYPE(U8, 12000)},
    };
    run_threads(trade_buffers, &stress);
    for (size_t slot = 0; slot < SLOTS; slot++)
        give_back(&stress, stress.slots[slot]);
    assert_int_equal(stress.errors, 0);

    for (size_t index = 0; index < COUNT_OF(stress.pools); index++) {
        tarn_pool *pool = stress.pools[index];
        assert_int_equal(tarn_pool_read(pool, TARN_POOL_GETS),
                         tarn_pool_read(pool, TARN_POOL_RECLAIMS));
        assert_ok(tarn_pool_destroy(pool));
    }
    for (size_t index = 0; index < COUNT_OF(stress.types); index++)
        tarn_type_destroy(stress.types[index]);
    assert_true(tarn_workspace_read(workspace, TARN_WORKSPACE_SPILLS) > 0);
    tarn_workspace_release(workspace);
    assert_figure(workspace, FOOTPRINT, 0);
    assert_figure(workspace, OFFSET, 0);
    assert_ok(tarn_workspace_destroy(workspace));
}

static void *fill_scope(void *argument)
{
    struct stress *stress = argument;
    void *last = NULL;
    for (int step = 0; step < STEPS; step++) {
        void *data;
        if (tarn_workspace_alloc(stress->scoped, 64, &data) != TARN_OK)
            break;
        *(void **)data = last;
        last = data;
    }
    /* Had two threads been given one address, a chain would run into the other's. */
    size_t length = 0;
    for (; last != NULL && length <= STEPS; last = *(void **)last)
        length++;
    expect(stress, length == STEPS);
    return NULL;
}

TEST(threads_share_a_scope)
{
    const size_t demand = (size_t)THREADS * STEPS * 64;
    struct stress stress = {.scoped = SCOPED(.capacity = demand / 2)};
    for (int cycle = 0; cycle < 2; cycle++) {
        assert_ok(tarn_workspace_enter(stress.scoped));
        run_threads(fill_scope, &stress);
        assert_figure(stress.scoped, DEMAND, demand);
        assert_figure(stress.scoped, SPILLED, cycle == 0 ? demand / 2 : 0);
    }
    assert_int_equal(stress.errors, 0);
    assert_ok(tarn_workspace_destroy(stress.scoped));
}
