#include "trace/trace.h"

#include "os/reentry.h"
#include "stack/unwind.h"
#include "stack/watchers.h"
#include "trace/definitions.h"
#include "trace/peaks.h"
#include "trace/recorder.h"
#include "trace/section.h"

void (*trace_visit_heap)(bool may_create_file);

/* Measuring a level may take an allocator's locks, so it gets at most this fraction of the time. */
#define LEVEL_SHARE 500
#define LEVEL_PAUSE (20 * NS_PER_MS)

bool section_enter(struct stack *stack)
{
    if (!recorder_is_enabled() || !reentry_enter())
        return false;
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
    if (!section_enter(stack))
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

void trace_allocation(struct allocation allocation)
{
    struct stack stack;
    if (allocation.key.domain == DOMAIN_OF_BUFFERS || allocation.key.id == 0 ||
        !section_enter(&stack))
        return;
    struct tarn_type type;
    if (allocation.weight != 0 && allocation.type == NULL && stack.count != 0 &&
        watchers_find_type(&stack, allocation.size, &type))
        allocation.type = &type;
    section_lock(allocation.weight == 0 || section_merits_file());
    allocation.stack = &stack;
    recorder_allocation(&allocation);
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

bool trace_free(struct allocation_id key)
{
    if (key.domain == DOMAIN_OF_BUFFERS || !section_enter(NULL))
        return false;
    trace_before_free(key);
    section_lock(false);
    bool was_live = recorder_free(key, NULL, 0, false);
    section_end();
    return was_live;
}

void trace_measure_level(struct level_meter *meter)
{
    uint64_t start = sys_now();
    uint64_t due = LOAD(meter->next_time);
    if (start < due || meter->domain == 0 || !recorder_is_on() || !recorder_has_file() ||
        reentry_is_inside || LOAD(reentry_has_caught_up) ||
        !__atomic_compare_exchange_n(&meter->next_time, &due, start + NS_PER_SECOND, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    struct record event = {.kind = RECORD_LEVEL, .level = {.domain = meter->domain}};
    uint64_t used = sys_thread_time();
    bool is_known = meter->measure(&event.level.used, &event.level.idle);
    STORE(meter->next_time,
          start + max_size(LEVEL_PAUSE, (sys_thread_time() - used) * LEVEL_SHARE));
    if (!is_known || !begin(NULL, false))
        return;
    recorder_event(event, NULL);
    section_end();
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
    if (!recorder_is_on() || !begin(NULL, false))
        return;
    recorder_mark(edge, origin, label != NULL ? label : "");
    section_end();
}

void trace_note_adapter(const char *name, bool active, const char *detail)
{
    if (!recorder_is_enabled() || recorder_is_mine)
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
