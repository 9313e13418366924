#include "trace/trace.h"

#include "os/reentry.h"
#include "stack/unwind.h"
#include "trace/definitions.h"
#include "trace/recorder.h"

void (*trace_visit_heap)(bool may_create_file);

/* Enters tarn, fills in `stack` unless that is NULL, and locks a recorder that is up to date. */
static bool begin(struct stack *stack, bool may_create_file)
{
    if (!recorder_is_enabled() || !reentry_enter())
        return false;
    if (stack != NULL && recorder_is_on())
        unwind_capture(stack, NULL);
    else if (stack != NULL)
        stack->id = stack->count = 0;
    recorder_lock();
    while (recorder_wants_snapshot(may_create_file)) {
        /* The heap's lock comes first. */
        recorder_unlock();
        trace_visit_heap(may_create_file);
        recorder_lock();
    }
    return true;
}

static void end(void)
{
    recorder_unlock();
    recorder_sample_process(true);
    reentry_leave();
}

uint32_t trace_add_domain(enum domain_kind kind, const char *name, uint8_t device,
                          uint64_t interval)
{
    if (!begin(NULL, false))
        return 0;
    uint32_t domain = definitions_name_id(
        (struct record){.kind = RECORD_DOMAIN, .domain = {0, kind, device, interval}}, name);
    end();
    return domain;
}

void trace_allocation(struct allocation allocation)
{
    struct stack stack;
    if (allocation.key.domain == DOMAIN_OF_BUFFERS || allocation.key.id == 0 ||
        !begin(&stack, true))
        return;
    allocation.stack = &stack;
    recorder_allocation(&allocation);
    end();
}

void trace_free(struct allocation_id key)
{
    struct stack stack;
    if (key.domain == DOMAIN_OF_BUFFERS || !begin(&stack, false))
        return;
    recorder_free(key, &stack, 0, false);
    end();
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
    end();
}

void trace_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    if (!recorder_is_on() || !begin(NULL, false))
        return;
    recorder_mark(edge, origin, label != NULL ? label : "");
    end();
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
