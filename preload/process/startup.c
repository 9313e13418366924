#include "process/startup.h"

#include <errno.h>
#include <stdlib.h>

#include "os/log.h"
#include "os/symbols.h"
#include "process/attach.h"
#include "process/fork.h"
#include "process/process.h"
#include "process/recording.h"
#include "process/settings.h"
#include "share/sharing.h"
#include "stack/unwind.h"
#include "stats/summary.h"
#include "trace/peaks.h"
#include "trace/recorder.h"
#include "vm/kernel.h"

enum startup_state startup_state;
static bool asked_while_starting;

/* An allocator in front of tarn hides it, but a mere wrapper passes calls on. */
static const struct link_map *find_shadow(void)
{
    const struct link_map *first = symbols_definer(symbols_first_object(), "malloc");
    if (first == symbols_own_object())
        return NULL;
    if (!LOAD(asked_while_starting)) {
        void *volatile probe = malloc(MIB);
        free(probe);
    }
    return LOAD(asked_while_starting) ? NULL : first;
}

/* Such a program hands blocks from malloc to a function that tarn does not stand in front of. */
static bool bypasses_tarn(void)
{
    static const char *const calls[] = {"sdallocx", "dallocx", "rallocx",      "xallocx",
                                        "sallocx",  "tc_free", "tc_free_sized"};
    const struct link_map *next = symbols_definer(symbols_own_object()->l_next, "malloc");
    for (size_t index = 0; index < COUNT_OF(calls); index++) {
        const struct link_map *user =
            symbols_entry(next, calls[index]) != NULL ? symbols_first_object() : NULL;
        while (user != NULL && !symbols_imports(user, calls[index]))
            user = user->l_next;
        if (user != NULL) {
            log_line("%s calls %s in %s, which could not free tarn's buffers, so tarn serves none",
                     user->l_name[0] != '\0' ? user->l_name : program_invocation_short_name,
                     calls[index], next->l_name);
            return true;
        }
    }
    return false;
}

/* The only place that knows the modes. */
static struct backend *create_backend(const struct options *options)
{
    if (options->observe)
        return passthrough_create(&fast_path.next);
    if (options->guard)
        return guard_create();
    return routed_create(&process_heap.vm, options, settings.plan);
}

static bool set_up(void)
{
    const struct options *options = &settings.options;
    log_init();
    settings_load();
    fork_register();
    struct region region;
    struct backend *backend = NULL;
    if (kernel_place_region(&region) && reentry_watch_forks(fork_catch_up)) {
        size_t huge_size = options->huge_pages != HUGE_PAGES_NEVER ? kernel_huge_page_size() : 0;
        vm_init(&process_heap.vm, region, huge_size, options->huge_pages == HUGE_PAGES_ALWAYS,
                options->numa && kernel_has_several_nodes());
        if (settings.keeps_pages)
            vm_keep_pages(&process_heap.vm);
        backend = create_backend(options);
    }
    if (backend == NULL) {
        log_line(
            "found no address space for the workspace; the program runs on the next allocator");
        return false;
    }

    bool records = options->record != NULL;
    const char *failure = records || backend->calls->finds_misuse ? unwind_init(records) : NULL;
    if (failure != NULL && settings.is_first)
        log_line("cannot open libunwind (%s), so there will be no stacks; install libunwind8",
                 failure);
    stats_file_init(&process_heap.stats, options->stats, settings.run, settings.is_first);
    process_heap.clock.learns = !settings.sets_decay;
    heap_init(&process_heap, backend, options, "");
    if (records)
        recording_start(failure == NULL);
    fast_path.base = (uintptr_t)region.base;
    STORE(fast_path.span, region.range);
    return true;
}

static void start(bool look_for_shadow)
{
    enum startup_state expected = STARTUP_NOT_BEGUN;
    if (!__atomic_compare_exchange_n(&startup_state, &expected, STARTUP_RUNNING, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    int saved = errno;
    next_resolve();
    const struct link_map *shadow = look_for_shadow ? find_shadow() : NULL;
    if (shadow != NULL) {
        bool is_program = shadow->l_name[0] == '\0';
        log_line("shadowed by the allocator in %s, so tarn serves no buffer; %s",
                 is_program ? program_invocation_short_name : shadow->l_name,
                 is_program ? "link the program without it" : "put tarn first in LD_PRELOAD");
    }
    /* Even then it is set up, so that the stats and the recording exist and show nothing routed. */
    bool ready = set_up() && shadow == NULL && !bypasses_tarn();
    if (ready && !settings.options.observe && !settings.options.guard)
        fast_path_cache_small_blocks();
    if (ready && options_share(&settings.options))
        sharing_start(&process_heap, settings.is_first);
    if (recorder_is_enabled())
        recording_observe_unrouted(&settings.options, ready);
    STORE(fast_path.threshold, ready ? settings.options.threshold : SIZE_MAX);
    STORE(startup_state, ready ? STARTUP_READY : STARTUP_FAILED);
    errno = saved;
}

bool startup_ready(void)
{
    if (LOAD(startup_state) == STARTUP_RUNNING)
        STORE(asked_while_starting, true);
    else if (LOAD(startup_state) == STARTUP_NOT_BEGUN && environ != NULL) /* libc has started */
        start(false);
    return LOAD(startup_state) == STARTUP_READY;
}

/* What C++ registers a thread-local destructor with. `owner` is any address in the library. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *owner);

static void at_exit_early(void *heap)
{
    heap_begin_exit(heap);
}

__attribute__((constructor)) static void at_load(void)
{
    int saved = errno;
    start(true);
    if (LOAD(startup_state) == STARTUP_READY) {
        fork_register_decay();
        attach_enable();
        /* exit runs its thread's destructors before any handler, whenever that was registered. */
        __cxa_thread_atexit_impl(at_exit_early, &process_heap, &startup_state);
    }
    errno = saved;
}

__attribute__((destructor)) static void at_exit_late(void)
{
    struct counters counters;
    if (recorder_is_enabled() && reentry_enter()) {
        peaks_before_exit();
        reentry_leave();
    }
    if (heap_finish(&process_heap, &counters) && settings.options.summary &&
        (process_heap.stats.is_first || counters.of[COUNTER_GETS] != 0))
        summary_print(&counters, settings.options.threshold, recording_misses_huge_pages());
}
