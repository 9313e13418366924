#include "plan/tune/trace.h"

#include <stdlib.h>

#include "plan/replay/replay.h"

static struct traced *get_in(struct trace *trace, uint64_t slot)
{
    uint32_t number = *ARRAY_AT(trace->slots, slot);
    return number != 0 ? &trace->gets.items[number - 1] : NULL;
}

static void add(struct trace *trace, uint64_t slot, const struct event *event, uint64_t alignment)
{
    uint64_t size = event->buffer.size;
    bool zeroed = event->record.kind == RECORD_GET && (event->record.get.flags & GET_ZEROED) != 0;
    *ARRAY_PUSH(trace->gets) =
        (struct traced){size,        trace->clock,   event->buffer.stack,
                        TRACE_NEVER, alignment != 0, is_likely_sparse(size, zeroed)};
    *ARRAY_AT(trace->slots, slot) = (uint32_t)trace->gets.count;
}

void trace_feed(struct trace *trace, const struct event *event)
{
    const struct record *record = &event->record;
    trace->snapshots += record->kind == RECORD_START;
    if (trace->snapshots > 1 || trace->gets.count == TRACE_MAX_GETS)
        return;
    if (record->kind == RECORD_LIVE) {
        /* A window lists what was live in the order of the gets. */
        add(trace, record->live.slot, event, record->live.alignment);
    } else if (record->kind == RECORD_GET && record->get.from == 0) {
        add(trace, record->get.slot, event, record->get.alignment);
    } else if (record->kind == RECORD_GET) {
        /* The router takes no step for a realloc. */
        struct traced *resized = get_in(trace, record->get.from - 1);
        if (resized != NULL)
            resized->is_unstable = true;
    } else if (record->kind == RECORD_RECLAIM) {
        struct traced *get = get_in(trace, record->reclaim.slot);
        if (get != NULL) {
            get->end = (uint32_t)trace->gets.count;
            get->is_unstable |= record->reclaim.in_place != 0;
        }
        *ARRAY_AT(trace->slots, record->reclaim.slot) = 0;
    }
    if (record->kind == RECORD_LIVE || record->kind == RECORD_GET)
        trace->clock += (double)event->buffer.size;
}

void trace_free(struct trace *trace)
{
    free(trace->gets.items);
    free(trace->slots.items);
}
