#include "reader/definitions.h"

#include <string.h>

/* More than is ever written. Names are kept, and a few bytes of a file can expand to a long one. */
#define LONGEST_NAME (5 * KIB)

#define DEFINE(table, id, how) define(table, COUNT_OF(table), id, how)

static enum outcome define(uint8_t *table, size_t size, uint64_t id, enum definition how)
{
    if (id == 0 || id >= size)
        return REJECT;
    if (table[id] != UNDEFINED)
        return SKIP;
    table[id] = (uint8_t)how;
    return how == DEFINED ? ACCEPT : SKIP;
}

static bool is_known_frame(const struct definitions *ids, const struct recorded_frame *frame)
{
    if (frame->module == MODULE_OF_SOURCES)
        return IS_KNOWN(ids->sources, frame->address);
    return IS_KNOWN(ids->modules, frame->module);
}

static void split_names(struct event *event)
{
    const char *tail = (const char *)event->record.tail;
    size_t size = event->record.tail_size;
    size_t first = strnlen(tail, size);
    size_t skipped = min_size(first + 1, size);
    event->names[0] = (struct slice){tail, min_size(first, LONGEST_NAME)};
    event->names[1] = (struct slice){
        tail + skipped, strnlen(tail + skipped, min_size(size - skipped, LONGEST_NAME))};
}

static enum outcome check_stack(struct definitions *ids, struct event *event)
{
    struct record *record = &event->record;
    const uint8_t *at = record->tail;
    const uint8_t *end = at + record->tail_size;
    event->frame_count = 0;
    while (at != end && event->frame_count < STACK_MAX_FRAMES) {
        struct recorded_frame *frame = &event->frames[event->frame_count++];
        at = number_decode(at, end, &frame->module);
        at = at != NULL ? number_decode(at, end, &frame->address) : NULL;
        if (at == NULL || !is_known_frame(ids, frame))
            return REJECT;
    }
    record->stack.truncated |= at != end;
    return DEFINE(ids->stacks, record->stack.id, DEFINED);
}

static enum outcome check_type(struct definitions *ids, struct event *event)
{
    const struct record *record = &event->record;
    const uint8_t *at = record->tail;
    const uint8_t *end = at + record->tail_size;
    int64_t dims[TARN_MAX_RANK];
    size_t rank = 0;
    while (at != end && rank < TARN_MAX_RANK) {
        uint64_t dim;
        at = number_decode(at, end, &dim);
        if (at == NULL)
            return REJECT;
        dims[rank++] = (int64_t)dim;
    }
    bool understood = at == end && record->type.kind <= UINT8_MAX &&
                      type_init(&event->type, (tarn_kind)record->type.kind, rank, dims) == TARN_OK;
    return DEFINE(ids->types, record->type.id, understood ? DEFINED : NOT_UNDERSTOOD);
}

static enum outcome check_domain(struct definitions *ids, struct event *event)
{
    struct record *record = &event->record;
    split_names(event);
    event->names[0].length = min_size(event->names[0].length, DOMAIN_MAX_NAME);
    record->domain.kind = min_size(record->domain.kind, DOMAIN_OTHER);
    return DEFINE(ids->domains, record->domain.id, DEFINED);
}

enum outcome definitions_take(struct definitions *ids, struct event *event)
{
    const struct record *record = &event->record;
    switch (record->kind) {
    case RECORD_MODULE:
        return record->module.build_id_size <= record->tail_size
                   ? DEFINE(ids->modules, record->module.id, DEFINED)
                   : REJECT;
    case RECORD_STACK:
        return check_stack(ids, event);
    case RECORD_TYPE:
        return check_type(ids, event);
    case RECORD_SOURCE:
        split_names(event);
        return DEFINE(ids->sources, record->source.id, DEFINED);
    case RECORD_ADAPTER:
        split_names(event);
        return ACCEPT;
    case RECORD_OBJECT:
        split_names(event);
        return DEFINE(ids->objects, record->object.id,
                      record->object.kind < OBJECT_KIND_COUNT && event->names[0].length != 0
                          ? DEFINED
                          : NOT_UNDERSTOOD);
    case RECORD_POOL_TYPE:
        split_names(event);
        return DEFINE(ids->pool_types, record->pool_type.id, DEFINED);
    case RECORD_LABEL:
        split_names(event);
        return DEFINE(ids->labels, record->label.id, DEFINED);
    case RECORD_DOMAIN:
        return check_domain(ids, event);
    default:
        return SKIP;
    }
}
