#include "trace/trace.h"

#include <time.h>

#include "os/reentry.h"
#include "stack/unwind.h"
#include "stack/watchers.h"
#include "trace/definitions.h"
#include "trace/peaks.h"
#include "trace/recorder.h"
#include "trace/section.h"

void (*trace_visit_heap)(bool may_create_file);

/* Measuring a level may take an allocator's locks, so it gets at most this fraction of the time. */
#define LEVEL_SHARE 1000
#define LEVEL_PAUSE (20 * NS_PER_MS)

#define YIELDS 16
#define NAPS 2000

bool section_has_stack_room(void)
{
    uintptr_t here = align_down((uintptr_t)__builtin_frame_address(0), sizeof here);
    return sys_readable(here - 4 * KIB) && sys_readable(here - 8 * KIB);
}

/* A garbage collector parks the other threads in a signal handler, wherever they are, and then
 * calls mmap. Locks that are free then stay free, and those that are not must not be waited for. */
static bool locks_come_free(void)
{
    static bool is_stuck;
    for (unsigned tries = 0; recorder_is_locked() || !lock_is_free(&store.lock); tries++) {
        if (LOAD(is_stuck) || tries == YIELDS + NAPS) {
            STORE(is_stuck, true);
            return false;
        }
        if (tries < YIELDS)
            syscall(SYS_sched_yield);
        else
            syscall(SYS_nanosleep, &(struct timespec){0, NS_PER_MS / 4}, NULL);
    }
    if (LOAD(is_stuck))
        STORE(is_stuck, false);
    return true;
}

bool section_enter(struct stack *stack, bool is_unasked)
{
    if (!recorder_is_enabled() || !reentry_enter())
        return false;
    if (is_unasked && (!section_has_stack_room() || !locks_come_free())) {
        reentry_leave();
        return false;
    }
    if (stack != NULL && recorder_is_on())
        unwind_capture_sample(stack);
    else if (stack != NULL)
        stack->id = stack->count = 0;
    return true;
}

void section_lock(bool may_create_file)
{
    recorder_lock();
    while (recorder_wants_snapshot(may_create_file)) {
        /* The heap's lock comes first. */
        recorder_unlock();
        trace_visit_heap(may_create_file);
        recorder_lock();
    }
}

void section_end(void)
{
    recorder_unlock();
    recorder_sample_process(true);
    reentry_leave();
}

bool section_merits_file(void)
{
    return recorder_live_bytes() >= TRACE_WORTH_A_FILE;
}

static bool begin(struct stack *stack, bool may_create_file)
{
    if (!section_enter(stack, false))
        return false;
    section_lock(may_create_file);
    return true;
}

uint32_t trace_add_domain(enum domain_kind kind, const char *name, uint8_t device,
                          uint64_t interval)
{
    if (!begin(NULL, false))
        return 0;
    uint32_t domain = definitions_name_id(
        (struct record){.kind = RECORD_DOMAIN, .domain = {0, kind, device, interval}}, name);
    section_end();
    return domain;
}

bool trace_allocation(struct allocation allocation)
{
    struct stack stack;
    if (allocation.key.domain == DOMAIN_OF_BUFFERS || allocation.key.id == 0 ||
        !section_enter(&stack, allocation.weight != 0))
        return false;
    struct tarn_type type;
    if (allocation.weight != 0 && allocation.type == NULL && stack.count != 0 &&
        watchers_find_type(&stack, allocation.size, &type))
        allocation.type = &type;
    section_lock(allocation.weight == 0 || section_merits_file());
    allocation.stack = &stack;
    bool is_new = !recorder_knows(allocation.key);
    recorder_allocation(&allocation);
    is_new &= recorder_knows(allocation.key);
    section_end();
    return is_new;
}

void trace_refusal(size_t size)
{
    struct stack stack;
    if (!section_enter(&stack, true))
        return;
    peaks_before_unmap(SIZE_MAX);
    section_lock(true);
    recorder_event((struct record){.kind = RECORD_REFUSAL, .refusal = {.size = size}}, &stack);
    section_end();
}

void trace_device_refusal(uint32_t domain, size_t size, size_t free, size_t capacity)
{
    struct stack stack;
    if (domain == 0 || !begin(&stack, true))
        return;
    recorder_event(
        (struct record){.kind = RECORD_REFUSAL, .refusal = {0, size, 0, domain, free, capacity}},
        &stack);
    section_end();
}

void trace_before_free(struct allocation_id key)
{
    if (!peaks_is_near())
        return;
    recorder_lock();
    uint64_t weight = recorder_weight_of(key);
    recorder_unlock();
    peaks_before_free(weight);
}

static bool record_free(struct allocation_id key, bool is_unasked)
{
    if (key.domain == DOMAIN_OF_BUFFERS || !section_enter(NULL, is_unasked))
        return false;
    trace_before_free(key);
    section_lock(false);
    bool was_live = recorder_free(key, NULL, 0, false);
    section_end();
    return was_live;
}

bool trace_free(struct allocation_id key)
{
    return record_free(key, false);
}

bool trace_free_sample(struct allocation_id key)
{
    return record_free(key, true);
}

void trace_level(uint32_t domain, uint64_t used, uint64_t idle)
{
    if (domain == 0 || !section_enter(NULL, true))
        return;
    section_lock(false);
    recorder_event((struct record){.kind = RECORD_LEVEL, .level = {0, domain, used, idle}}, NULL);
    section_end();
}

void trace_measure_level(struct level_meter *meter)
{
    uint64_t start = sys_now();
    uint64_t due = LOAD(meter->next_time);
    if (start < due || meter->domain == 0 || !recorder_is_on() || !recorder_has_file() ||
        reentry_is_inside || !*reentry_is_same_process || LOAD(reentry_has_caught_up) ||
        !__atomic_compare_exchange_n(&meter->next_time, &due, start + NS_PER_SECOND, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    uint64_t used;
    uint64_t idle;
    uint64_t before = sys_thread_time();
    bool is_known = meter->measure(&used, &idle);
    STORE(meter->next_time,
          start + max_size(LEVEL_PAUSE, (sys_thread_time() - before) * LEVEL_SHARE));
    if (is_known)
        trace_level(meter->domain, used, idle);
}

void trace_use(const struct link_object *object, const struct link_use *use)
{
    /* The first use in a pause goes through, so that the recorder learns of the gap. */
    static bool was_paused;
    bool is_paused = !recorder_is_on();
    if (LOAD(was_paused) != is_paused)
        STORE(was_paused, is_paused);
    else if (is_paused)
        return;
    struct stack stack;
    if (!begin(&stack, true))
        return;
    recorder_use(object, use, &stack);
    section_end();
}

void trace_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    /* These are counted, so none may be lost for want of a file. */
    if (!recorder_is_on() || !begin(NULL, origin >= MARK_BY_SERVER))
        return;
    recorder_mark(edge, origin, label != NULL ? label : "");
    section_end();
}

void trace_note_adapter(const char *name, bool active, const char *detail)
{
    if (recorder_is_mine)
        return;
    bool entered = reentry_enter();
    if (!*reentry_is_same_process)
        return; /* a fork without handlers has left the locks in doubt */
    recorder_lock();
    recorder_note_adapter(name, active, detail);
    recorder_unlock();
    if (entered)
        reentry_leave();
}
