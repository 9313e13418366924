/* The heap's side of the process's life: start, lock, releases, fork and exit. */
#include "heap/state.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "entry/next.h"
#include "guard/guard.h"
#include "heap/decay.h"
#include "heap/pressure.h"
#include "heap/settings.h"
#include "memory/jemalloc.h"
#include "output/live.h"
#include "output/sample.h"
#include "output/stats.h"
#include "output/summary.h"
#include "record/recorder.h"
#include "unwind/unwind.h"

struct generation *heap_current;
void *heap_offered;
size_t heap_largest_request;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static tarn_backing backing;

/* On a page that the kernel wipes in a child, to notice a fork that ran no handlers. */
static bool *is_same_process;

static THREAD_LOCAL struct {
    bool inside;
    bool locked;
    bool starts_decay;
    bool takes_sample;
    int saved_errno;
} self;

static void *take_offered(void *context, size_t size, size_t alignment)
{
    (void)context;
    (void)size;
    (void)alignment;
    return heap_offered;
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
    generation->parent = heap_current;
    STORE(heap_current, generation);
    *is_same_process = true;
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
    backing.allocate = provided ? take_offered : jemalloc_spill;
    backing.deallocate = provided ? leave_to_provider : jemalloc_unspill;
    heap_largest_request = memory_and_swap();
    is_same_process = sys_map(sys_page_size());
    if (is_same_process == NULL || !pages_init(&backing) || !start_generation())
        return false;
    sys_advise(is_same_process, sys_page_size(), MADV_WIPEONFORK);
    gate.base = (uintptr_t)pages_region.base;

    if (settings.options.guard) {
        strays_suspect_all(); /* the quarantine remembers more buffers than the filter does */
        guard_init();
    }
    stats_init();
    recorder_init(&heap_current->router);
    return true;
}

void heap_watch_all_pointers(void)
{
    STORE(gate.span, SIZE_MAX);
}

void heap_lock(void)
{
    pthread_mutex_lock(&lock);
    self.locked = true;
}

void heap_unlock(void)
{
    self.locked = false;
    pthread_mutex_unlock(&lock);
}

bool heap_is_locked_by_me(void)
{
    return self.locked;
}

bool heap_is_entered(void)
{
    return self.inside;
}

static void become_child(void)
{
    pressure_after_fork_in_child();
    struct router *inherited = &heap_current->router;
    router_retire(inherited);
    /* Failing that, the inherited router serves on, and only the counters are the worse for it. */
    start_generation();
    *is_same_process = true;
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
    is_lost = !unwind_is_unlocked() || pthread_mutex_trylock(&lock) != 0;
    if (is_lost) {
        lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        STORE(gate.threshold, SIZE_MAX);
        return false;
    }
    decay_forget_thread();
    become_child();
    pthread_mutex_unlock(&lock);
    return true;
}

bool heap_enter(void)
{
    if (self.inside || LOAD(heap_current) == NULL)
        return false;
    self.inside = true;
    self.saved_errno = errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *is_same_process || catch_up_with_fork();
}

static void record_sample(void)
{
    struct record sample;
    self.takes_sample = false;
    if (!sample_take(&sample))
        return;
    heap_lock();
    recorder_sample(&sample);
    heap_unlock();
}

void heap_leave(void)
{
    if (self.takes_sample)
        record_sample();
    bool starts_decay = self.starts_decay;
    self.starts_decay = false;
    errno = self.saved_errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.inside = false;
    if (starts_decay)
        decay_start();
}

const struct stack *heap_unwind(struct stack *storage)
{
    if (!recorder_is_on() && !settings.options.guard)
        return NULL;
    unwind_capture(storage);
    return storage;
}

size_t heap_release_locked(enum release_cause cause, uint64_t argument, const struct stack *stack)
{
    size_t released = router_release(&heap_current->router, cause, argument);
    recorder_release(cause, argument, released, stack);
    return released;
}

static void begin(bool gets)
{
    heap_lock();
    if (recorder_wants_snapshot(gets)) {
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

void heap_end(void)
{
    const struct router *router = &heap_current->router;
    if (gate.span < pages_region.size)
        STORE(gate.span, pages_region.size);
    stats_publish(&router->counters);
    live_publish(&router->counters);
    self.takes_sample |= recorder_claim_sample();
    self.starts_decay = decay_is_wanted(releasable(router));
    heap_unlock();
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
    heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
    bool needed =
        router->decay_pending || (pressure_is_possible() && releasable(router) > DECAY_WORTHWHILE);
    if (!needed)
        decay_settle(releasable(router));
    heap_end();
    heap_leave();
    return needed;
}

void heap_note_altered(const void *data, size_t size)
{
    if ((!pages_own(data) && !jemalloc_owns(data)) || !heap_enter())
        return;
    heap_lock();
    pages_note_altered(data, size);
    heap_unlock();
    heap_leave();
}

void heap_before_fork(void)
{
    heap_begin();
    /* The decay thread stays away after a fork, so what it would have released goes now. */
    if (settings.options.decay != DECAY_NEVER && router_idle(&heap_current->router) != 0)
        heap_release_locked(RELEASE_FORK, 0, NULL);
    decay_settle(releasable(&heap_current->router));
    stats_publish(&heap_current->router.counters);
    live_publish(&heap_current->router.counters);
}

void heap_after_fork(bool in_child)
{
    if (in_child)
        become_child();
    heap_unlock();
}

void heap_finish(void)
{
    if (!heap_enter()) {
        /* A signal handler that interrupted tarn has called exit. */
        if (self.locked)
            stats_complete();
        return;
    }
    if (recorder_is_on())
        record_sample();
    heap_lock();
    struct counters counters = heap_current->router.counters;
    recorder_finish();
    heap_unlock();
    stats_finish(&counters);
    if (settings.options.summary && (settings.is_first || counters.of[COUNTER_GETS] != 0))
        summary_print(&counters, backing.huge_page_size != 0);
    heap_leave();
}
