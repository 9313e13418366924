#include "adapters/adapter.h"

#include <stdarg.h>
#include <unwind.h>

#include "process/startup.h"
#include "process/type_hint.h"
#include "trace/definitions.h"
#include "trace/recorder.h"

static THREAD_LOCAL struct {
    const char *label; /* NULL outside a cycle */
    uintptr_t frame;
} cycle;

void adapter_note(const char *name, bool active, const char *format, ...)
{
    char detail[NOTE_MAX_DETAIL];
    struct text text = TEXT_OVER(detail);
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    /* A runtime's constructor may run before tarn's. */
    if (startup_ready())
        trace_note_adapter(name, active, detail);
}

/* Defines `name(call, context)`, which runs `finish` after the call, also when an exception or a
 * thread's cancellation passes. The compiler's cleanups would need libgcc_s. This frame has a
 * personality routine of its own instead, which whatever unwinder the host uses will call. */
#define DEFINE_CALL_THEN(name, finish)                                                      \
    __attribute__((used)) static _Unwind_Reason_Code name##_unwound(int version,            \
                                                                    _Unwind_Action actions) \
    {                                                                                       \
        (void)version;                                                                      \
        if ((actions & _UA_CLEANUP_PHASE) != 0)                                             \
            finish();                                                                       \
        return _URC_CONTINUE_UNWIND;                                                        \
    }                                                                                       \
    __attribute__((noinline)) static void name(void (*call)(void *), void *context)         \
    {                                                                                       \
        __asm__ volatile(".cfi_personality 0x1b, " #name "_unwound");                       \
        call(context);                                                                      \
        finish();                                                                           \
    }

static void end_cycle(void)
{
    trace_mark(MARK_END, MARK_BY_ADAPTER, cycle.label);
    cycle.label = NULL;
}

DEFINE_CALL_THEN(call_then_end_cycle, end_cycle)
DEFINE_CALL_THEN(call_then_drop_type, type_hint_drop)

void adapter_run_cycle(const char *label, void (*call)(void *context), void *context)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (cycle.label != NULL && frame >= cycle.frame)
        end_cycle(); /* a longjmp left it */
    if (cycle.label != NULL || !recorder_is_on()) {
        call(context);
        return;
    }
    cycle.label = label;
    cycle.frame = frame;
    trace_mark(MARK_BEGIN, MARK_BY_ADAPTER, label);
    call_then_end_cycle(call, context);
}

void adapter_run_typed(const struct tarn_type *type, void (*call)(void *context), void *context)
{
    type_hint = *type;
    call_then_drop_type(call, context);
}
