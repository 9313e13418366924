/* The heap's side of the process's life: start, lock, releases, fork and exit. */
#include "heap/state.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "backends/guard.h"
#include "heap/decay.h"
#include "heap/pressure.h"
#include "heap/size_cache.h"
#include "heap/thread_cache.h"
#include "process/fast_path.h"
#include "process/settings.h"
#include "process/startup.h"
#include "stack/unwind.h"
#include "stats/live_page.h"
#include "stats/stats_file.h"
#include "stats/summary.h"
#include "trace/recorder.h"
#include "trace/sample.h"
#include "vm/deferred_syscalls.h"
#include "vm/jemalloc.h"
#include "vm/moves.h"
#include "vm/numa.h"

struct generation *heap_current;
struct offer heap_offer;
size_t heap_largest_request;
bool *heap_is_same_process;
_Alignas(64) struct lock heap_mutex;
THREAD_LOCAL struct heap_thread heap_self;

static tarn_backing backing;

static void *spill(void *context, size_t size, size_t alignment)
{
    (void)context;
    void *data = heap_offer.data;
    if (data == NULL || size > heap_offer.size)
        return jemalloc_spill(size, alignment);
    heap_offer.data = NULL;
    return data;
}

static void unspill(void *context, void *data, size_t size)
{
    (void)context;
    jemalloc_unspill(data, size);
}

static void *take_offered(void *context, size_t size, size_t alignment)
{
    (void)context;
    (void)size;
    (void)alignment;
    return heap_offer.data;
}

static void leave_to_provider(void *context, void *data, size_t size)
{
    (void)context;
    (void)data;
    (void)size;
}

static bool start_generation(void)
{
    struct generation *generation = meta_alloc(sizeof *generation);
    if (generation == NULL)
        return false;
    struct options options = settings.options;
    options.limit = min_size(options.limit, pages_addresses_left());
    if (options.observe || options.guard)
        options.limit = 0;
    router_init(&generation->router, &options, settings.plan, &backing);
    generation->router.workspace.mover = &MOVER;
    generation->parent = heap_current;
    STORE(heap_current, generation);
    *heap_is_same_process = true;
    return true;
}

static size_t memory_and_swap(void)
{
    struct sysinfo machine;
    if (syscall(SYS_sysinfo, &machine) != 0)
        return SIZE_CEILING / 2;
    return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

bool heap_init(void)
{
    bool provided = settings.options.observe || settings.options.guard;
    backing.allocate = provided ? take_offered : spill;
    backing.deallocate = provided ? leave_to_provider : unspill;
    heap_largest_request = memory_and_swap();
    heap_is_same_process = sys_map(sys_page_size());
    if (heap_is_same_process == NULL || !pages_init(&backing) || !start_generation())
        return false;
    sys_advise(heap_is_same_process, sys_page_size(), MADV_WIPEONFORK);
    fast_path.base = (uintptr_t)pages_region.base;

    if (settings.options.guard) {
        strays_suspect_all(); /* the quarantine remembers more buffers than the filter does */
        guard_init();
    }
    shelves_init();
    nodes_init();
    stats_init();
    recorder_init(&heap_current->router);
    return true;
}

void heap_watch_all_pointers(void)
{
    STORE(fast_path.span, SIZE_MAX);
}

/* Lets `free` see what the workspace has grown by. */
static void widen_gate(void)
{
    size_t size = LOAD(pages_region.size);
    size_t span = LOAD(fast_path.span);
    while (span < size && !__atomic_compare_exchange_n(&fast_path.span, &span, size, false,
                                                       __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
}

void heap_unlock(void)
{
    heap_drop_lock();
    chores_do();
    widen_gate();
    if (settings.options.record != NULL)
        recorder_drain();
}

static void become_child(void)
{
    pressure_after_fork_in_child();
    shelves_after_fork_in_child();
    struct router *inherited = &heap_current->router;
    router_retire(inherited);
    chores_finish_all();
    /* Failing that, the inherited router serves on, and only the counters are the worse for it. */
    start_generation();
    *heap_is_same_process = true;
    settings.is_first = false;
    stats_after_fork_in_child();
    live_after_fork_in_child();
    recorder_after_fork_in_child();
}

/* After _Fork or a raw clone. If another thread held a lock at that moment, the heap is lost, and
 * the child is left to the next allocator. */
static bool catch_up_with_fork(void)
{
    static bool is_lost;
    if (is_lost)
        return false;
    is_lost =
        !unwind_is_unlocked() || LOAD(chores_lock.state) != LOCK_FREE || !lock_try(&heap_mutex);
    if (is_lost) {
        heap_mutex = (struct lock){0};
        STORE(fast_path.threshold, SIZE_MAX);
        return false;
    }
    decay_forget_thread();
    become_child();
    lock_drop(&heap_mutex);
    return true;
}

bool heap_enter(void)
{
    if (heap_self.inside || LOAD(heap_current) == NULL)
        return false;
    heap_self.inside = true;
    heap_self.saved_errno = errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *heap_is_same_process || catch_up_with_fork();
}

static void record_sample(void)
{
    struct record sample;
    heap_self.takes_sample = false;
    if (!sample_take(&sample, LOAD(heap_current)->parent != NULL))
        return;
    heap_lock();
    recorder_sample(&sample);
    heap_unlock();
}

void heap_leave(void)
{
    if (heap_self.takes_sample)
        record_sample();
    bool starts_decay = heap_self.starts_decay;
    heap_self.starts_decay = false;
    errno = heap_self.saved_errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    heap_self.inside = false;
    if (starts_decay)
        decay_start();
}

const struct stack *heap_unwind(struct stack *storage)
{
    if (!heap_may_unwind() || (!recorder_is_on() && !settings.options.guard))
        return NULL;
    unwind_capture(storage, NULL);
    return storage;
}

size_t heap_release_locked(enum release_cause cause, uint64_t argument, const struct stack *stack)
{
    shelves_empty_all();
    size_t released = router_release(&heap_current->router, cause, argument);
    recorder_release(cause, argument, released, stack);
    return released;
}

static void begin(bool gets)
{
    stats_check();
    heap_lock();
    shelves_empty_own();
    if (settings.options.record != NULL && recorder_wants_snapshot(gets)) {
        heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
        recorder_snapshot(&heap_current->router);
    }
}

void heap_begin(void)
{
    begin(false);
}

void heap_begin_get(void)
{
    begin(true);
}

/* What the decay thread has to look after: under a cgroup's limit, the reserve too. */
static size_t releasable(const struct router *router)
{
    return pressure_is_possible() ? excess(router->workspace.pages.held, router->lent)
                                  : router_idle(router);
}

static void create_live_page(void)
{
    struct live_page *page = live_create();
    heap_lock();
    live_install(page);
    heap_drop_lock();
}

/* Returns whether the caller is to create the live page. */
static bool publish(void)
{
    const struct router *router = &heap_current->router;
    size_t idle = releasable(router);
    heap_self.starts_decay |= decay_is_wanted(idle);
    shelves_set_allowance(decay_allowance(idle));
    stats_publish(&router->counters);
    return live_publish(&router->counters);
}

void heap_end(void)
{
    bool creates_live_page = publish();
    heap_self.takes_sample |= settings.options.record != NULL && recorder_claim_sample();
    heap_unlock();
    if (creates_live_page)
        create_live_page();
}

size_t heap_release(enum release_cause cause, uint64_t argument)
{
    if (!heap_enter())
        return 0;
    struct stack storage;
    const struct stack *stack = cause == RELEASE_TRIM ? heap_unwind(&storage) : NULL;
    heap_begin();
    size_t released = heap_release_locked(cause, argument, stack);
    heap_end();
    heap_leave();
    return released;
}

bool heap_tick(void)
{
    if (!heap_enter())
        return true;
    heap_begin();
    const struct router *router = &heap_current->router;
    bool was_crowded = shelves_are_open();
    shelves_close();
    heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
    bool needed = was_crowded || router->decay_pending ||
                  (pressure_is_possible() && releasable(router) > DECAY_WORTHWHILE);
    if (!needed)
        decay_settle(releasable(router));
    heap_end();
    heap_leave();
    return needed;
}

void heap_close_shelves(void)
{
    if (!heap_enter())
        return;
    heap_begin();
    shelves_close();
    heap_end();
    heap_leave();
}

void heap_note_altered(const void *data, size_t size)
{
    if ((!pages_own(data) && !jemalloc_owns(data)) || !heap_enter())
        return;
    heap_lock();
    pages_note_altered(data, size);
    tickets_withdraw_range(data, size);
    heap_unlock();
    heap_leave();
}

void heap_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    if (!heap_enter())
        return;
    heap_begin();
    recorder_mark(edge, origin, label);
    heap_end();
    heap_leave();
}

void heap_note_adapter(const char *name, bool active, const char *detail)
{
    /* A runtime's constructor may run before tarn's. */
    if (!startup_ready() || heap_self.locked)
        return;
    /* A watcher is inside tarn already. */
    bool entered = heap_enter();
    heap_begin();
    recorder_note_adapter(name, active, detail);
    heap_end();
    if (entered)
        heap_leave();
}

void heap_before_fork(void)
{
    heap_begin();
    shelves_close();
    /* The decay thread stays away after a fork, so what it would have released goes now. */
    if (settings.options.decay != DECAY_NEVER && router_idle(&heap_current->router) != 0)
        heap_release_locked(RELEASE_FORK, 0, NULL);
    decay_settle(releasable(&heap_current->router));
    publish();
    chores_finish_all();
    lock_take(&chores_lock);
}

void heap_after_fork(bool in_child)
{
    lock_drop(&chores_lock);
    if (in_child)
        become_child();
    heap_unlock();
}

void heap_finish(void)
{
    if (!heap_enter()) {
        /* A signal handler that interrupted tarn has called exit. */
        if (heap_self.locked)
            stats_complete();
        return;
    }
    if (recorder_is_on())
        record_sample();
    stats_check();
    heap_lock();
    shelves_close();
    publish();
    heap_self.starts_decay = false;
    struct counters counters = heap_current->router.counters;
    recorder_finish();
    heap_unlock();
    stats_finish(&counters);
    if (settings.options.summary && (settings.is_first || counters.of[COUNTER_GETS] != 0))
        summary_print(&counters, backing.huge_page_size != 0);
    heap_leave();
}
