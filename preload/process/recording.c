#include "process/recording.h"

#include "process/process.h"
#include "process/settings.h"
#include "process/small_blocks.h"
#include "stack/unwind.h"
#include "trace/mappings.h"
#include "trace/peaks.h"
#include "trace/recorder.h"
#include "trace/sampler.h"
#include "trace/trace.h"
#include "vm/kernel.h"

static void lock_heap(bool may_create_file)
{
    heap_begin(&process_heap, may_create_file);
    heap_end(&process_heap);
}

bool recording_misses_huge_pages(void)
{
    return process_heap.vm.huge_size == 0 && settings.options.huge_pages != HUGE_PAGES_NEVER &&
           kernel_has_huge_pages();
}

static uint32_t flags_of_heap(void)
{
    bool has_small_pages = process_heap.vm.huge_size == 0 && !recording_misses_huge_pages();
    return process_heap.backend->calls->recording_flags |
           (has_small_pages ? RECORDING_SMALL_PAGES : 0);
}

static struct recorder_workspace describe_workspace(void)
{
    const struct vm *vm = &process_heap.vm;
    const struct router *router = process_heap.backend->router;
    const char *own = router != NULL ? router->workspace.base : NULL;
    return (struct recorder_workspace){(uintptr_t)vm->region.base, vm->region.range,
                                       own != NULL ? (size_t)(own - vm->region.base)
                                                   : vm->promised};
}

void recording_start(bool has_stacks)
{
    const struct backend *backend = process_heap.backend;
    uint32_t flags = flags_of_heap() | (has_stacks ? 0 : RECORDING_NO_STACKS);
    trace_visit_heap = lock_heap;
    heap_lock(&process_heap);
    recorder_lock();
    recorder_init(&settings.options, flags, process_heap.vm.huge_size, describe_workspace(),
                  settings.is_first);
    if (settings.is_first)
        recorder_snapshot(backend->router, backend->counters);
    recorder_unlock();
    heap_unlock(&process_heap);
    peaks_init(settings.options.record);
}

void recording_observe_unrouted(const struct options *options, bool sees_malloc)
{
    mappings_start();
    if (options->sample == SAMPLE_OFF)
        return;
    sampler_start(options->sample);
    if (sees_malloc)
        small_blocks_sample(options == &settings.options);
}

static void note_earlier_buffers(const struct router *router, const struct stack *stack)
{
    for (const struct buffer *buffer = router->workspace.buffers; buffer != NULL;
         buffer = buffer->hh.next) {
        if (!buffer->idle)
            recorder_allocation(&(struct allocation){
                .key = {DOMAIN_OF_BUFFERS, (uintptr_t)buffer->data},
                .size = buffer->size,
                .stack = stack,
                .type = &buffer->entry->type,
                .routing.route = buffer->spilled ? ROUTE_SPILL : ROUTE_WORKSPACE_HIT});
    }
}

/* It does without the bell of trace/peaks.h, so that no request of a server waits for a reading. */
void recording_attach(const struct options *options, uint32_t flags, const char *control)
{
    if (!reentry_enter())
        return;
    static struct stack stack; /* too big for a small stack */
    /* This also has the unwinder meet an interpreter, and gives the stack's other fields. */
    unwind_capture(&stack, NULL);
    unwind_stand_in_for_earlier(&stack);
    flags |= flags_of_heap() | RECORDING_ATTACHED;
    trace_visit_heap = lock_heap;
    heap_lock(&process_heap);
    heap_set_traced(&process_heap, true);
    recorder_lock();
    recorder_attach(options, flags, process_heap.vm.huge_size, describe_workspace(), control);
    if (process_heap.backend->router != NULL)
        note_earlier_buffers(process_heap.backend->router, &stack);
    recorder_unlock();
    heap_unlock(&process_heap);
    lock_heap(true);
    reentry_leave();
    recording_observe_unrouted(options, true);
}

int recording_detach(void)
{
    if (!reentry_enter())
        return 0;
    heap_lock(&process_heap);
    recorder_lock();
    int error = recorder_detach();
    recorder_unlock();
    heap_set_traced(&process_heap, false);
    heap_unlock(&process_heap);
    reentry_leave();
    small_blocks_stop_sampling();
    sampler_stop();
    return error;
}
