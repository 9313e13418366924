/* One backend behind one lock, with what surrounds each use of it: thread caches, the recording and
 * the counters under the lock; deferred calls, the cgroup and the decay thread after it.
 * heap/allocate.h has the calls for buffers. Thread-safe, and every call leaves errno alone. */
#pragma once

#include "backends/backend.h"
#include "heap/decay_clock.h"
#include "heap/decay_thread.h"
#include "heap/external_filter.h"
#include "heap/pressure.h"
#include "heap/private_cache.h"
#include "heap/sharer.h"
#include "heap/size_cache.h"
#include "heap/thread_cache.h"
#include "os/reentry.h"
#include "stats/live_page.h"
#include "stats/stats_file.h"

/* It starts zeroed, and is too big to be cleared: most of it is never touched. */
struct heap { /* NOLINT(clang-analyzer-optin.performance.Padding): by cache lines */
    /* Constant once started. */
    struct backend *backend; /* NULL until then; the lock guards what it points to */
    bool is_traced;          /* but for heap_set_traced */
    bool follows_plan;
    const struct options *options;
    size_t largest_request; /* the kernel would refuse glibc more, but let the workspace grow */
    void (*run_round)(void (*work)(void *context), void *context);
    struct sharer sharer; /* but for its two flags */

    _Alignas(64) struct lock lock; /* guards the next three */
    size_t settled;                /* idle bytes that a decay thread would not release */
    struct live_counters live;
    struct decay_clock clock;

    /* The decay thread's own. */
    uint64_t next_tick;
    unsigned ticks;
    bool is_promoting;
    bool is_last_round;
    bool empties_small_caches; /* after this round */
    uint64_t longest_pause;

    /* Each tells its own rules. */
    struct decay_thread decay;
    struct stats_file stats;
    struct pressure pressure;
    struct thread_caches caches;
    struct private_caches private_caches;
    struct size_cache sizes;
    struct external_filter externals;
    struct vm vm;
};

extern HIDDEN THREAD_LOCAL struct heap_thread {
    bool has_lock;
    bool starts_decay;   /* as it leaves */
    unsigned collisions; /* times that it found the lock taken */
} heap_thread;

/* `vm` is set up before, and so is `stats` if it has a file. The recorder is the caller's to start.
 * `cgroup_root` comes before the paths of /proc and /sys. */
void heap_init(struct heap *heap, struct backend *backend, const struct options *options,
               const char *cgroup_root);

/* Returns the bytes released. */
size_t heap_release(struct heap *heap, enum release_cause cause, uint64_t argument);

/* After mlockall has made them resident again. */
void heap_drop_free_pages(struct heap *heap);

/* Leaves out buffers that another allocator counts as its own. */
struct heap_usage {
    size_t buffers, live_bytes, idle_bytes;
};
struct heap_usage heap_measure(struct heap *heap);

/* The program is changing the attributes of these pages. */
void heap_note_altered(struct heap *heap, const void *data, size_t size);

/* As exit begins. Its handlers may need memory, and hardly any buffers. */
void heap_begin_exit(struct heap *heap);

/* At exit. The heap goes on serving afterwards. Returns false if it cannot give its counters. */
bool heap_finish(struct heap *heap, struct counters *counters);

/* ---- Inside tarn ---- */

/* As os/reentry.h. Entering fails before the heap has started. */
static inline bool heap_enter(const struct heap *heap)
{
    return LOAD(heap->backend) != NULL && reentry_enter();
}

void heap_leave(struct heap *heap);

/* The bare lock, for a section that defers no call and records nothing. */
static inline bool heap_try_lock(struct heap *heap)
{
    heap_thread.has_lock = lock_try(&heap->lock);
    if (!heap_thread.has_lock)
        heap_thread.collisions++;
    return heap_thread.has_lock;
}

static inline void heap_lock(struct heap *heap)
{
    if (heap_try_lock(heap))
        return;
    lock_wait(&heap->lock);
    heap_thread.has_lock = true;
}

static inline void heap_unlock(struct heap *heap)
{
    heap_thread.has_lock = false;
    lock_drop(&heap->lock);
}

/* Bracket a use of the backend: lock, flush the caches, and bring the recording up to date; then
 * publish the counters, unlock, and do what had to wait for that. */
void heap_begin(struct heap *heap, bool may_create_file);
void heap_end(struct heap *heap);

/* Between them. The first two release, and record it. */
size_t heap_release_locked(struct heap *heap, enum release_cause cause, uint64_t argument,
                           const struct stack *stack);
void heap_tick_locked(struct heap *heap);
const char *heap_check(struct heap *heap);

/* Gives the process its shared live page, unless it has one. Not under the lock. */
void heap_share_page(struct heap *heap);

/* Under the bare lock, for a recording that begins or ends while the process runs. */
void heap_set_traced(struct heap *heap, bool is_traced);

/* Reads the cgroup before `growth` more bytes are touched, and returns whether it had to act.
 * Not under the lock. */
bool heap_check_pressure(struct heap *heap, size_t growth, bool afresh);

/* Unwinds into `storage` if anybody wants the stack, else returns NULL. Never under the lock. */
const struct stack *heap_unwind(const struct heap *heap, struct stack *storage);

/* The first takes all the heap's locks but the decay thread's, and the second drops them. */
void heap_before_fork(struct heap *heap);
void heap_after_fork(struct heap *heap, bool in_child);

/* After a fork that ran no handlers. Fails if another thread held one of those locks. */
bool heap_catch_up_with_fork(struct heap *heap);
