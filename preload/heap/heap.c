#include "heap/heap.h"

#include <sys/sysinfo.h>

#include "base/check.h"
#include "heap/small_cache.h"
#include "os/log.h"
#include "stack/unwind.h"
#include "trace/peaks.h"
#include "trace/recorder.h"

#define PAUSE_UNDER_A_LIMIT (50 * NS_PER_MS)
#define LONGEST_PAUSE (250 * NS_PER_MS)
#define PROMOTION_PER_ROUND (10 * NS_PER_MS)

/* The kernel cannot take what lies in a cache. */
#define MOST_CACHED_WHEN_TIGHT MIB

THREAD_LOCAL struct heap_thread heap_thread;

/* What the decay thread has to look after: under a cgroup's limit, the reserve too. */
static size_t releasable(const struct heap *heap)
{
    const struct router *router = heap->backend->router;
    if (router == NULL || LOAD(heap->vm.keeps_pages))
        return 0;
    return LOAD(heap->pressure.is_limited) ? excess(router->workspace.pages.held, router->lent)
                                           : router_idle(router);
}

static bool may_cache(const struct heap *heap, const struct backend *backend)
{
    return backend->router != NULL && !heap->is_traced && !heap->follows_plan &&
           heap->options->decay != 0;
}

/* ---- Sections ---- */

void heap_leave(struct heap *heap)
{
    bool starts_decay = heap_thread.starts_decay;
    heap_thread.starts_decay = false;
    reentry_leave();
    if (starts_decay)
        decay_thread_start(&heap->decay);
}

const struct stack *heap_unwind(const struct heap *heap, struct stack *storage)
{
    if (!heap->backend->calls->finds_misuse && !(heap->is_traced && recorder_is_on()))
        return NULL;
    unwind_capture(storage, NULL);
    return storage;
}

void heap_begin(struct heap *heap, bool may_create_file)
{
    if (stats_file_is_mapped(&heap->stats))
        stats_file_verify(&heap->stats);
    heap_lock(heap);
    thread_caches_flush_shared(heap);
    if (!heap->is_traced)
        return;
    recorder_lock();
    if (recorder_wants_snapshot(may_create_file)) {
        heap_tick_locked(heap);
        recorder_snapshot(heap->backend->router, heap->backend->counters);
    }
}

/* Returns whether the caller is to create the live page. */
static bool publish(struct heap *heap)
{
    size_t idle = releasable(heap);
    heap->settled = min_size(heap->settled, idle);
    size_t unnoticed = heap->settled + ROUTER_IDLE_WORTH_A_THREAD;
    bool decays = heap->options->decay != DECAY_NEVER;
    heap_thread.starts_decay |=
        ((decays && idle > unnoticed) || heap->sharer.has_work) && !LOAD(heap->decay.is_alive);
    heap->caches.allowance =
        decays && !LOAD(heap->decay.is_running) ? excess(unnoticed, idle) : SIZE_CEILING;
    if (heap->vm.is_lazy != LOAD(heap->pressure.is_tight))
        vm_set_lazy(&heap->vm, !heap->vm.is_lazy);
    if (heap->vm.is_lazy)
        heap->caches.allowance = min_size(heap->caches.allowance, MOST_CACHED_WHEN_TIGHT);
    if (stats_file_is_mapped(&heap->stats))
        stats_file_write(&heap->stats, heap->backend->counters);
    return live_counters_publish(&heap->live, heap->backend->counters) && !heap->options->no_top;
}

static void unlock_and_follow_up(struct heap *heap)
{
#ifdef TARN_DEBUG
    const char *broken = heap_check(heap);
    if (broken != NULL)
        die("the heap is inconsistent: %s", broken);
#endif
    if (heap->is_traced)
        recorder_unlock();
    heap_unlock(heap);
    deferred_run(&heap->vm.deferred);
    if (heap->is_traced)
        recorder_sample_process(true);
}

void heap_end(struct heap *heap)
{
    bool creates_live_page = publish(heap);
    unlock_and_follow_up(heap);
    if (creates_live_page)
        heap_share_page(heap);
}

void heap_share_page(struct heap *heap)
{
    bool is_first = !__atomic_exchange_n(&heap->live.was_tried, true, __ATOMIC_ACQ_REL);
    uid_t owner = is_first ? (uid_t)syscall(SYS_geteuid) : 0;
    struct live_page *page = is_first ? live_page_create() : NULL;
    heap_lock(heap);
    if (page != NULL) {
        heap->live.owner = owner;
        STORE(heap->live.page, page);
        live_counters_publish(&heap->live, &heap->live.unshared.counters);
    }
    if (heap->backend->router != NULL)
        heap->live.page->workspace =
            (struct live_workspace){(uintptr_t)heap->vm.region.base, heap->vm.region.range,
                                    (uintptr_t)heap->backend->router->workspace.base};
    heap_unlock(heap);
}

void heap_set_traced(struct heap *heap, bool is_traced)
{
    thread_caches_flush_all(heap, true);
    size_cache_clear(&heap->sizes);
    STORE(heap->is_traced, is_traced);
    heap->caches.are_on = may_cache(heap, heap->backend);
}

const char *heap_check(struct heap *heap)
{
    CHECK_PART(heap->backend->calls->check(heap->backend));
    CHECK_PART(thread_caches_check(heap));
    return heap->is_traced ? recorder_check() : NULL;
}

void heap_note_altered(struct heap *heap, const void *data, size_t size)
{
    if (!heap_enter(heap))
        return;
    /* A private cache has the entries of the buffers that it has lent. */
    heap_lock(heap);
    bool flushes = private_caches_are_open(&heap->private_caches);
    if (flushes)
        private_caches_flush(heap, false);
    altered_ranges_add(&heap->vm.altered, data, size);
    /* A cache would hand the pages on as they are. */
    size_cache_remove_range(&heap->sizes, data, size);
    heap_unlock(heap);
    if (flushes)
        deferred_run(&heap->vm.deferred);
    heap_leave(heap);
}

/* ---- Giving memory back ---- */

size_t heap_release_locked(struct heap *heap, enum release_cause cause, uint64_t argument,
                           const struct stack *stack)
{
    struct router *router = heap->backend->router;
    thread_caches_flush_all(heap, false);
    if (router != NULL && LOAD(heap->vm.keeps_pages) && cause != RELEASE_TRIM) {
        /* This tick still empties the pool, but finds no page old enough. */
        router->options.decay = DECAY_NEVER;
        cause = RELEASE_DECAY;
        argument = 0;
    }
    size_t bytes = router != NULL ? router_release(router, cause, argument) : 0;
    if (heap->is_traced)
        recorder_event(
            (struct record){.kind = RECORD_RELEASE, .release = {0, cause, bytes, argument}}, stack);
    return bytes;
}

void heap_tick_locked(struct heap *heap)
{
    const uint64_t *footprint = &heap->backend->counters->of[COUNTER_FOOTPRINT_BYTES];
    uint64_t decay = heap->options->decay;
    uint64_t time = decay_clock_read(&heap->clock, heap->vm.region.hooks->now(), decay, *footprint);
    size_t released = heap_release_locked(heap, RELEASE_DECAY, time, NULL);
    decay_clock_note_release(&heap->clock, decay, *footprint, released);
}

size_t heap_release(struct heap *heap, enum release_cause cause, uint64_t argument)
{
    if (!heap_enter(heap))
        return 0;
    struct stack storage;
    const struct stack *stack = cause == RELEASE_TRIM ? heap_unwind(heap, &storage) : NULL;
    heap_begin(heap, false);
    size_t released = heap_release_locked(heap, cause, argument, stack);
    heap_end(heap);
    heap_leave(heap);
    return released;
}

void heap_drop_free_pages(struct heap *heap)
{
    if (LOAD(heap->vm.keeps_pages) || !heap_enter(heap))
        return;
    heap_begin(heap, false);
    heap_release_locked(heap, RELEASE_TRIM, 0, NULL);
    const struct router *router = heap->backend->router;
    if (router != NULL && router->workspace.base != NULL) {
        const struct reusing *workspace = &router->workspace;
        struct extent hole = {workspace->extents.top, SIZE_CEILING};
        hole.size = excess(heap->vm.promised,
                           (size_t)(workspace->base - heap->vm.region.base) + hole.offset);
        do {
            heap->vm.backing.release(&heap->vm, workspace->base + hole.offset, hole.size);
        } while (extents_hole_below(&workspace->extents, hole.offset, &hole));
    }
    heap_end(heap);
    heap_leave(heap);
}

struct heap_usage heap_measure(struct heap *heap)
{
    if (!heap_enter(heap))
        return (struct heap_usage){0};
    heap_begin(heap, false);
    thread_caches_flush_all(heap, false);
    const uint64_t *of = heap->backend->counters->of;
    struct heap_usage usage = {of[COUNTER_GETS] - of[COUNTER_RECLAIMS], of[COUNTER_LIVE_BYTES],
                               excess(of[COUNTER_FOOTPRINT_BYTES], of[COUNTER_LIVE_BYTES])};
    heap_end(heap);
    heap_leave(heap);
    return heap->backend->owner == NULL ? usage : (struct heap_usage){0};
}

bool heap_check_pressure(struct heap *heap, size_t growth, bool afresh)
{
    size_t shortfall =
        pressure_shortfall(&heap->pressure, growth, LOAD(heap->vm.region.size), afresh);
    if (shortfall == 0 && LOAD(heap->pressure.is_tight) == LOAD(heap->vm.is_lazy))
        return false;
    heap_begin(heap, false);
    thread_caches_flush_all(heap, true);
    if (shortfall != 0)
        heap_release_locked(heap, RELEASE_PRESSURE, shortfall, NULL);
    heap_end(heap);
    return true;
}

static void retire_decay_thread(struct heap *heap)
{
    heap->settled = releasable(heap);
    decay_thread_retire(&heap->decay);
}

/* Closes the private caches, and ticks if that is due. */
static void tidy(struct heap *heap)
{
    bool ticks = sys_now() >= heap->next_tick;
    if (!ticks && !private_caches_are_open(&heap->private_caches))
        return;
    heap_begin(heap, false);
    bool was_contended = private_caches_are_open(&heap->private_caches);
    thread_caches_flush_all(heap, true);
    if (ticks) {
        heap->next_tick = sys_now() + max_size(heap->options->decay / ROUTER_TICKS_PER_DECAY,
                                               DECAY_SHORTEST_PAUSE);
        heap_tick_locked(heap);
        bool watches_limit =
            LOAD(heap->pressure.is_limited) && releasable(heap) > ROUTER_IDLE_WORTH_A_THREAD;
        heap->is_last_round = !was_contended && !heap->backend->router->decay_pending &&
                              !watches_limit && !heap->sharer.has_work && !heap->is_promoting;
        if (heap->is_last_round)
            retire_decay_thread(heap);
        heap->empties_small_caches |=
            heap->is_last_round || ++heap->ticks % ROUTER_TICKS_PER_DECAY == 0;
    }
    heap_end(heap);
}

static void do_round(void *context)
{
    struct heap *heap = context;
    if (!heap_enter(heap))
        return;
    heap->empties_small_caches = heap_check_pressure(heap, 0, LOAD(heap->pressure.is_limited));
    /* Weights come in bulk, and cost the same to promote at any pace. So it is done early. */
    bool was_promoting = heap->is_promoting;
    heap->is_promoting = vm_promote_some(&heap->vm, PROMOTION_PER_ROUND);
    if (was_promoting && !heap->is_promoting)
        heap->next_tick = 0; /* only a tick retires the thread */
    heap->longest_pause = heap->is_promoting                ? DECAY_SHORTEST_PAUSE
                          : LOAD(heap->pressure.is_limited) ? PAUSE_UNDER_A_LIMIT
                                                            : LONGEST_PAUSE;
    if (LOAD(heap->sharer.has_work))
        heap->longest_pause = min_size(heap->longest_pause, heap->sharer.round());
    tidy(heap);
    heap_leave(heap);
}

static uint64_t decay_round(struct decay_thread *decay, bool is_first)
{
    struct heap *heap = CONTAINER_OF(decay, struct heap, decay);
    heap->next_tick = is_first ? 0 : heap->next_tick;
    heap->is_last_round = heap->empties_small_caches = false;
    heap->longest_pause = LONGEST_PAUSE;
    heap->run_round(do_round, heap);
    /* Freeing gives this thread an arena of glibc's, which `ulimit -v` may have no room for. */
    if (heap->empties_small_caches && !LOAD(heap->vm.may_be_refused))
        small_caches_empty();
    if (heap->sharer.after_round != NULL)
        heap->sharer.after_round();
    uint64_t pause = min_size(excess(heap->next_tick, sys_now()) + 1, heap->longest_pause);
    return heap->is_last_round ? 0 : pause;
}

/* With nobody to release it later, it goes now. */
static void release_now(struct decay_thread *decay)
{
    heap_release(CONTAINER_OF(decay, struct heap, decay), RELEASE_TRIM, 0);
}

/* ---- Start, fork and exit ---- */

static size_t memory_and_swap(void)
{
    struct sysinfo machine;
    if (syscall(SYS_sysinfo, &machine) != 0)
        return SIZE_CEILING / 2;
    return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

void heap_init(struct heap *heap, struct backend *backend, const struct options *options,
               const char *cgroup_root)
{
    heap->options = options;
    heap->is_traced = options->record != NULL;
    heap->clock.real = heap->vm.region.hooks->now();
    heap->largest_request = memory_and_swap();
    heap->follows_plan = backend->router != NULL && backend->router->plan != NULL;
    heap->run_round = sys_run_with_private_files;
    heap->decay.round = decay_round;
    heap->decay.on_failure = release_now;
    heap->pressure.cgroup.root = cgroup_root;
    heap->caches.are_on = may_cache(heap, backend);
    heap->sizes.base = heap->vm.region.base;
    live_counters_reset(&heap->live);
    if (backend->calls->finds_misuse)
        memset(heap->externals.counters, UINT8_MAX, sizeof heap->externals.counters);
    STORE(heap->backend, backend);
}

void heap_before_fork(struct heap *heap)
{
    heap_begin(heap, false);
    thread_caches_flush_all(heap, true);
    const struct router *router = heap->backend->router;
    /* The decay thread stays away after a fork, so what it would have released goes now. */
    if (heap->options->decay != DECAY_NEVER && router != NULL && router_idle(router) != 0)
        heap_release_locked(heap, RELEASE_FORK, 0, NULL);
    retire_decay_thread(heap);
    publish(heap);
    deferred_run_all(&heap->vm.deferred);
    lock_take(&heap->vm.deferred.lock);
    vm_before_fork(&heap->vm);
}

static void become_child(struct heap *heap)
{
    heap->clock =
        (struct decay_clock){.learns = heap->clock.learns, .real = heap->vm.region.hooks->now()};
    pressure_after_fork_in_child(&heap->pressure);
    thread_caches_after_fork_in_child(heap);
    heap->backend->calls->become_child(heap->backend);
    if (heap->sharer.become_child != NULL)
        heap->sharer.become_child();
    stats_file_after_fork_in_child(&heap->stats);
    live_counters_reset(&heap->live);
    if (heap->is_traced) {
        recorder_after_fork_in_child();
        peaks_after_fork_in_child();
    } else {
        recorder_after_untraced_fork();
    }
    *reentry_is_same_process = true;
}

void heap_after_fork(struct heap *heap, bool in_child)
{
    lock_drop(&heap->vm.deferred.lock);
    if (in_child)
        become_child(heap);
    unlock_and_follow_up(heap);
}

bool heap_catch_up_with_fork(struct heap *heap)
{
    if (!lock_is_free(&heap->vm.deferred.lock) || recorder_is_locked() || !lock_try(&heap->lock))
        return false;
    if (heap->decay.process != 0)
        decay_thread_enable(&heap->decay);
    become_child(heap);
    lock_drop(&heap->lock);
    return true;
}

void heap_begin_exit(struct heap *heap)
{
    if (!heap_enter(heap))
        return;
    heap_begin(heap, false);
    thread_caches_flush_all(heap, true);
    vm_drop_free_chunks(&heap->vm);
    heap_end(heap);
    heap_thread.starts_decay = false;
    heap_leave(heap);
}

bool heap_finish(struct heap *heap, struct counters *counters)
{
    if (!heap_enter(heap)) {
        /* A signal handler that interrupted tarn has called exit. */
        if (heap_thread.has_lock)
            stats_file_complete(&heap->stats);
        return false;
    }
    if (heap->is_traced && recorder_is_on())
        recorder_sample_process(false);
    heap_begin(heap, false);
    thread_caches_flush_all(heap, true);
    publish(heap);
    *counters = *heap->backend->counters;
    if (heap->is_traced)
        recorder_finish();
    unlock_and_follow_up(heap);
    stats_file_finish(&heap->stats, counters);
    heap_thread.starts_decay = false;
    heap_leave(heap);
    return true;
}
