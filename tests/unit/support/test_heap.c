#include "support/test_heap.h"

#include "os/metadata.h"

static void run_in_place(void (*work)(void *context), void *context)
{
    work(context);
}

struct heap *test_heap_create(struct options options, size_t huge_size,
                              struct backend *(*backend)(void))
{
    static struct options kept;
    static struct metadata memory;
    kept = options;
    meta_use(&memory);
    struct heap *heap = sys_map(sizeof *heap);
    assert_non_null(heap);
    vm_init(&heap->vm, fake_pages_start(huge_size), huge_size,
            options.huge_pages == HUGE_PAGES_ALWAYS, options.numa);
    heap_init(heap, backend != NULL ? backend() : routed_create(&heap->vm, &kept, NULL), &kept,
              "/nonexistent");
    /* ThreadSanitizer cannot follow a raw clone. */
    heap->run_round = run_in_place;
    return heap;
}

struct counters test_heap_counters(struct heap *heap)
{
    assert_true(heap_enter(heap));
    heap_begin(heap, false);
    thread_caches_flush_all(heap, false);
    struct counters counters = *heap->backend->counters;
    const char *broken = heap_check(heap);
    heap_end(heap);
    heap_leave(heap);
    assert_consistent(broken);
    return counters;
}

void test_heap_destroy(struct heap *heap)
{
    test_heap_counters(heap);
    decay_thread_suspend(&heap->decay);
    pthread_mutex_unlock(&heap->decay.lock);
    /* This thread must not keep a cache of a heap that is gone. */
    thread_caches_after_fork_in_child(heap);
    live_counters_reset(&heap->live);
    sys_unmap(heap, sizeof *heap);
    fake_pages_stop();
    meta_use(NULL);
}
