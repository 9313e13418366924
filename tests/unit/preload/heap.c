/* The heap's locks, caches, deferred calls and decay, under threads. Every section also runs the
 * consistency checks, as these tests are a debug build. */
#include <stdio.h>
#include <stdlib.h>

#include "support/pretend_tree.h"
#include "support/test_heap.h"
#include "trace/file.h"
#include "trace/recorder.h"
#include "trace/trace.h"

#define THREADS 4
#define STEPS 2000
#define SLOTS 12
#define SMALL_HUGE (256 * KIB) /* so that small buffers make pages move */

static uint64_t step_time = NS_PER_MS;

struct stress {
    struct heap *heap;
    uint32_t domain; /* to report allocations in, or 0 */
    atomic_size_t seeds;
    atomic_size_t gets;
    atomic_size_t faults;
    _Atomic(char *) parcels[SLOTS]; /* any thread frees what another left here */
};

/* A buffer holds its size at the start of some pages. */
static size_t *stamp_at(char *data, size_t size, size_t index)
{
    return (size_t *)(void *)(data + align_down((size - sizeof size) * index / 3, FAKE_PAGE));
}

static void stamp(char *data, size_t size)
{
    for (size_t index = 0; index <= 3; index++)
        *stamp_at(data, size, index) = size;
}

static void expect_stamp(struct stress *stress, char *data, size_t size, size_t value)
{
    for (size_t index = 0; index <= 3; index++) {
        if (*stamp_at(data, size, index) != value)
            stress->faults++;
    }
}

static void give_back(struct stress *stress, char *data)
{
    if (data == NULL)
        return;
    size_t size = heap_size(stress->heap, data, CALL_USABLE_SIZE);
    expect_stamp(stress, data, size, size);
    if (!heap_owns(stress->heap, data, CALL_FREE))
        stress->faults++;
    trace_free((struct allocation_id){stress->domain, (uintptr_t)data + 1});
    heap_free(stress->heap, data);
}

static char *make(struct stress *stress, uint64_t *seed)
{
    size_t size = (random_below(seed, 2) != 0 ? 1 : 1 + random_below(seed, 12)) * 68 * KIB;
    bool zeroed = random_below(seed, 8) == 0;
    char *data = heap_get(stress->heap, size, 1, zeroed, NULL, NULL);
    atomic_fetch_add_explicit(&stress->gets, 1, memory_order_relaxed);
    if (zeroed)
        expect_stamp(stress, data, size, 0);
    if (vm_holds(&stress->heap->vm, data) && random_below(seed, 8) == 0)
        fake_touch(data, size);
    stamp(data, size);
    if (random_below(seed, 16) == 0) {
        size_t old_size = size;
        size = (1 + random_below(seed, 12)) * 68 * KIB;
        data = heap_resize(stress->heap, data, old_size, size);
        atomic_fetch_add_explicit(&stress->gets, 1, memory_order_relaxed);
        if (*stamp_at(data, size, 0) != old_size)
            stress->faults++;
        stamp(data, size);
    }
    trace_allocation((struct allocation){.key = {stress->domain, (uintptr_t)data + 1},
                                         .size = size / 2,
                                         .parent = {DOMAIN_OF_BUFFERS, (uintptr_t)data}});
    return data;
}

static void *work(void *context)
{
    struct stress *stress = context;
    uint64_t seed = (uint64_t)++stress->seeds << 32;
    for (size_t step = 0; step < STEPS; step++) {
        /* Two cores alone would seldom bring a thread to a private cache. */
        heap_thread.collisions += 2;
        atomic_fetch_add_explicit(&fake_pages.now, step_time, memory_order_relaxed);
        char *data = make(stress, &seed);
        size_t choice = random_below(&seed, 400);
        if (choice < 100)
            data = atomic_exchange(&stress->parcels[choice % SLOTS], data);
        else if (choice == 100)
            heap_release(stress->heap, RELEASE_TRIM, 0);
        else if (choice == 101 && vm_holds(&stress->heap->vm, data))
            heap_note_altered(stress->heap, data, FAKE_PAGE);
        give_back(stress, data);
    }
    return NULL;
}

/* The parent's side of a fork, which stops the decay thread and takes every lock. */
static void pretend_to_fork(struct heap *heap)
{
    decay_thread_suspend(&heap->decay);
    assert_true(heap_enter(heap));
    heap_before_fork(heap);
    heap_after_fork(heap, false);
    heap_leave(heap);
    decay_thread_resume(&heap->decay);
}

static struct counters run_stress(struct heap *heap, uint32_t domain)
{
    struct stress stress = {.heap = heap, .domain = domain};
    stress.gets = test_heap_counters(heap).of[COUNTER_GETS];
    decay_thread_enable(&heap->decay);
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, work, &stress), 0);
    for (size_t index = 0; index < THREADS; index++) {
        usleep(15000);
        pretend_to_fork(heap);
    }
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    for (size_t slot = 0; slot < SLOTS; slot++)
        give_back(&stress, stress.parcels[slot]);

    struct counters counters = test_heap_counters(heap);
    assert_int_equal(stress.faults, 0);
    assert_int_equal(counters.of[COUNTER_GETS], stress.gets);
    assert_int_equal(counters.of[COUNTER_RECLAIMS], stress.gets);
    assert_int_equal(counters.of[COUNTER_LIVE_BYTES], 0);
    assert_int_equal(fake_pages.spills, 0);
    return counters;
}

static struct options decaying_in(uint64_t decay)
{
    struct options options = OPTION_DEFAULTS;
    options.decay = decay;
    return options;
}

TEST(threads_keep_their_contents_through_caches_moves_decay_and_forks)
{
    struct heap *heap = test_heap_create(decaying_in(20 * NS_PER_MS), SMALL_HUGE, NULL);
    struct counters counters = run_stress(heap, 0);
    assert_true(counters.of[COUNTER_RELEASED_BYTES] != 0 && fake_pages.moves != 0);
    assert_int_not_equal(heap->private_caches.most_opened, 0);
    test_heap_destroy(heap);
}

TEST(threads_keep_their_contents_and_sizes_in_a_hot_heap)
{
    struct heap *heap = test_heap_create(decaying_in(20 * NS_PER_MS), SMALL_HUGE, NULL);
    step_time = 0;
    run_stress(heap, 0);
    step_time = NS_PER_MS;
    assert_int_not_equal(heap->private_caches.most_opened, 0);
    test_heap_destroy(heap);
}

TEST(threads_keep_their_contents_when_buffers_spill)
{
    struct options options = decaying_in(20 * NS_PER_MS);
    options.limit = MIB;
    struct heap *heap = test_heap_create(options, SMALL_HUGE, NULL);
    assert_int_not_equal(run_stress(heap, 0).of[COUNTER_SPILLS], 0);
    test_heap_destroy(heap);
}

/* The kernel takes at once what it is offered, so an offer of a buffer's pages would show. */
TEST(threads_keep_their_contents_near_a_limit)
{
    const char *root = tree_begin();
    tree_put("proc/self/mountinfo", "1 1 0:1 / /cg rw - cgroup2 none rw\n");
    tree_put("proc/self/cgroup", "0::/\n");
    tree_put("cg/memory.max", "8000000\n");
    tree_put("cg/memory.current", "6000000\n");
    struct heap *heap = test_heap_create(decaying_in(20 * NS_PER_MS), SMALL_HUGE, NULL);
    heap->pressure.cgroup.root = root;
    heap_free(heap, test_malloc_in(heap, 8 * MIB));
    assert_true(heap->vm.is_lazy);
    run_stress(heap, 0);
    test_heap_destroy(heap);
    tree_end();
}

static struct backend *create_passthrough(void)
{
    static const struct allocator libc = {
        .malloc = malloc, .calloc = calloc, .realloc = realloc, .free = free};
    return passthrough_create(&libc);
}

TEST(the_passthrough_backend_counts_the_buffers_of_threads_and_maps_nothing)
{
    struct heap *heap = test_heap_create(OPTION_DEFAULTS, 0, create_passthrough);
    assert_int_equal(run_stress(heap, 0).of[COUNTER_PEAK_FOOTPRINT_BYTES], 0);
    assert_int_equal(fake_pages.calls, 0);
    test_heap_destroy(heap);
}

static struct heap *traced;

static void visit_traced(bool may_create_file)
{
    heap_begin(traced, may_create_file);
    heap_end(traced);
}

/* A process has one recorder, so this is the only test that starts it. */
TEST(threads_record_two_domains_while_a_window_moves_on)
{
    struct options options = decaying_in(20 * NS_PER_MS);
    options.record = tree_begin();
    options.window = 64 * KIB;
    traced = test_heap_create(options, SMALL_HUGE, NULL);
    trace_visit_heap = visit_traced;
    recorder_init(traced->options, 0, SMALL_HUGE, (struct recorder_workspace){0}, true);
    run_stress(traced, trace_add_domain(DOMAIN_ARENA, "inner", 0, 0));
    test_heap_destroy(traced);

    struct recording_header header;
    proc_read_file(file_path(), (char *)&header, sizeof header);
    assert_int_equal(header.flags & RECORDING_CUT_SHORT, 0);
    assert_true(header.segments[0].sequence > RECORDING_SEGMENTS);
    tree_end();
}

TEST(the_decay_thread_releases_only_once_the_time_has_passed_and_then_ends)
{
    struct heap *heap = test_heap_create(decaying_in(100 * NS_PER_MS), 0, NULL);
    decay_thread_enable(&heap->decay);
    heap_free(heap, test_malloc_in(heap, ROUTER_IDLE_WORTH_A_THREAD));
    assert_false(LOAD(heap->decay.is_alive));
    char *data = test_malloc_in(heap, 16 * MIB);
    fake_touch(data, 16 * MIB);
    heap_free(heap, data);
    assert_true(LOAD(heap->decay.is_alive));

    usleep(150000); /* of real time, while the heap's clock stands still */
    assert_int_equal(fake_count(data, 16 * MIB, PAGE_RESIDENT), 16 * MIB);
    while (LOAD(heap->decay.is_alive)) {
        fake_pages.now += 10 * NS_PER_MS;
        usleep(2000);
    }
    assert_int_equal(test_heap_counters(heap).of[COUNTER_FOOTPRINT_BYTES], 0);
    test_heap_destroy(heap);
}

TEST(the_checks_see_damage_to_each_structure)
{
    struct heap *heap = test_heap_create(OPTION_DEFAULTS, 0, NULL);
    char *hole = test_malloc_in(heap, MIB);
    heap_free(heap, test_malloc_in(heap, MIB / 2)); /* a cache takes no buffer on fresh pages */
    char *cached = test_malloc_in(heap, MIB / 2);
    heap_free(heap, hole);
    test_malloc_in(heap, 2 * MIB);
    heap_free(heap, cached);
    struct router *router = heap->backend->router;
    struct {
        size_t *field;
        const char *file;
    } damages[] = {
        {&router->workspace.extents.nodes, "extents.c"},
        {&router->workspace.pages.held, "residency.c"},
        {&router->workspace.spill_footprint, "reusing.c"},
        {&router->pool.dormant, "pool.c"},
        {&router->lent, "router.c"},
        {size_cache_slot(&heap->sizes, cached), "thread_cache.c"},
        {&heap->vm.promised, "vm.c"},
    };
    for (size_t index = 0; index < COUNT_OF(damages); index++) {
        *damages[index].field += FAKE_PAGE;
        const char *broken = heap_check(heap);
        assert_true(broken != NULL && strstr(broken, damages[index].file) != NULL);
        *damages[index].field -= FAKE_PAGE;
    }
    test_heap_destroy(heap);
}
