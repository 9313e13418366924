#include "reader/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "router/counters.h"
#include "util/intern.h"

#define MAX_TIME (UINT64_C(1) << 62)

/* More than is ever written. Names are kept, and a few bytes of a file can expand to a long one. */
#define LONGEST_NAME (5 * KIB)

/* Slots below this are renumbered without hashing. */
#define NEAR_SLOTS 65536

enum outcome {
    ACCEPT,
    SKIP,
    REJECT
};

enum definition {
    UNDEFINED,
    DEFINED,
    NOT_UNDERSTOOD
};

struct slot {
    struct recorded_buffer buffer;
    uint64_t epoch;  /* live if it is the reader's, so that a START frees all slots at once */
    bool is_awaited; /* as the parent of an allocation that the snapshot listed earlier */
};

struct reader {
    struct event_source source; /* first, so that its address is the reader's */
    struct event event;
    char damage[128];
    uint64_t most_events;

    bool in_segment;
    bool at_segment_start;
    uint64_t whole_sequence; /* of the last segment, if it was read to its end */
    bool in_snapshot;
    bool snapshot_repeats;

    uint64_t epoch;
    uint64_t live_bytes[2]; /* by weight: of routed buffers, and of the other domains */
    size_t awaited_parents;
    ARRAY(struct slot) slots;
    ARRAY(uint32_t) near_numbers; /* a slot's new number plus 1, by slot */
    ARRAY(uint32_t) far_numbers;  /* likewise, by its place in far_slots */
    struct intern far_slots;

    uint8_t modules[RECORDING_MAX_MODULES + 1];
    uint8_t stacks[RECORDING_MAX_STACKS + 1];
    uint8_t types[RECORDING_MAX_TYPES + 1];
    uint8_t sources[RECORDING_MAX_SOURCES + 1];
    uint8_t objects[RECORDING_MAX_NAMES + 1];
    uint8_t pool_types[RECORDING_MAX_NAMES + 1];
    uint8_t domains[RECORDING_MAX_DOMAINS + 1];
    struct stream stream;
};

/* ---- Ids and slots ---- */

#define IS_KNOWN(table, id) ((id) == 0 || ((id) < COUNT_OF(table) && (table)[id] != UNDEFINED))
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

static bool use_type(const struct reader *reader, uint64_t *type)
{
    if (!IS_KNOWN(reader->types, *type))
        return false;
    if (reader->types[*type] == NOT_UNDERSTOOD)
        *type = 0;
    return true;
}

static uint32_t *number_of(struct reader *reader, uint64_t slot)
{
    if (slot < NEAR_SLOTS) {
        return ARRAY_AT(reader->near_numbers, slot);
    }
    size_t place = intern_add(&reader->far_slots, &slot, sizeof slot);
    return ARRAY_AT(reader->far_numbers, place);
}

static inline struct slot *renumber(struct reader *reader, uint64_t *slot)
{
    uint32_t *number = *slot < reader->near_numbers.count ? &reader->near_numbers.items[*slot]
                                                          : number_of(reader, *slot);
    if (*number == 0) {
        ARRAY_EXTEND(reader->slots, reader->slots.count + 1);
        *number = (uint32_t)reader->slots.count;
    }
    *slot = *number - 1;
    return &reader->slots.items[*slot];
}

static bool are_pages(const struct reader *reader, uint64_t page, uint64_t pages)
{
    uint64_t most = EVENT_MAX_BYTES >> __builtin_ctzl(reader->source.header.page_size);
    return page <= most && pages <= most;
}

static bool is_alignment(uint64_t alignment)
{
    return alignment == 0 || (is_power_of_two(alignment) && alignment <= EVENT_MAX_BYTES);
}

/* A snapshot may list an allocation before its parent. */
static bool use_parent(struct reader *reader, uint64_t parent)
{
    struct slot *slot = renumber(reader, &parent);
    reader->event.buffer.parent = (uint32_t)parent + 1;
    if (slot->epoch == reader->epoch)
        return true;
    reader->awaited_parents += reader->in_snapshot && !slot->is_awaited;
    slot->is_awaited |= reader->in_snapshot;
    return reader->in_snapshot;
}

static bool use_domain(struct reader *reader, uint64_t slot, uint64_t domain, uint64_t weight,
                       uint64_t parent)
{
    struct event *event = &reader->event;
    if (!IS_KNOWN(reader->domains, domain) || event->buffer.size > EVENT_MAX_BYTES)
        return false;
    event->domain = event->buffer.domain = (uint32_t)domain;
    if (weight != 0)
        event->buffer.weight = weight;
    return parent == 0 || (parent - 1 != slot && use_parent(reader, parent - 1));
}

static inline bool describe_buffer(struct reader *reader, uint64_t *type, uint64_t size,
                                   uint64_t stack, uint64_t time)
{
    if (!IS_KNOWN(reader->stacks, stack) || !use_type(reader, type))
        return false;
    reader->event.buffer = (struct recorded_buffer){.size = size,
                                                    .weight = size,
                                                    .time = time,
                                                    .stack = (uint32_t)stack,
                                                    .type = (uint32_t)*type};
    return true;
}

static inline bool occupy_slot(struct reader *reader, uint64_t *slot_field)
{
    const struct recorded_buffer *buffer = &reader->event.buffer;
    uint64_t *live_bytes = &reader->live_bytes[buffer->domain != 0];
    struct slot *slot = renumber(reader, slot_field);
    if (slot->epoch == reader->epoch || buffer->weight > EVENT_MAX_BYTES - *live_bytes)
        return false;
    reader->awaited_parents -= slot->is_awaited;
    *slot = (struct slot){*buffer, reader->epoch, false};
    *live_bytes += buffer->weight;
    return true;
}

/* ---- Definitions ---- */

static bool is_known_frame(const struct reader *reader, const struct recorded_frame *frame)
{
    if (frame->module == MODULE_OF_SOURCES)
        return IS_KNOWN(reader->sources, frame->address);
    return IS_KNOWN(reader->modules, frame->module);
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

static enum outcome check_stack(struct reader *reader, struct event *event)
{
    struct record *record = &event->record;
    const uint8_t *at = record->tail;
    const uint8_t *end = at + record->tail_size;
    event->frame_count = 0;
    while (at != end && event->frame_count < STACK_MAX_FRAMES) {
        struct recorded_frame *frame = &event->frames[event->frame_count++];
        at = number_decode(at, end, &frame->module);
        at = at != NULL ? number_decode(at, end, &frame->address) : NULL;
        if (at == NULL || !is_known_frame(reader, frame))
            return REJECT;
    }
    record->stack.truncated |= at != end;
    return DEFINE(reader->stacks, record->stack.id, DEFINED);
}

static enum outcome check_type(struct reader *reader, struct event *event)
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
    return DEFINE(reader->types, record->type.id, understood ? DEFINED : NOT_UNDERSTOOD);
}

static enum outcome check_domain(struct reader *reader, struct event *event)
{
    struct record *record = &event->record;
    split_names(event);
    event->names[0].length = min_size(event->names[0].length, DOMAIN_MAX_NAME);
    record->domain.kind = min_size(record->domain.kind, DOMAIN_OTHER);
    return DEFINE(reader->domains, record->domain.id, DEFINED);
}

/* ---- Snapshots ---- */

static enum outcome check_start(struct reader *reader, struct event *event, bool opens_segment)
{
    if (event->record.start.time > MAX_TIME)
        return REJECT;
    event->time = event->record.start.time;
    reader->in_snapshot = true;
    reader->snapshot_repeats = opens_segment && event->record.start.continues != 0 &&
                               reader->whole_sequence != 0 &&
                               reader->whole_sequence + 1 == reader->stream.sequence;
    if (reader->snapshot_repeats)
        return SKIP;
    reader->epoch++;
    reader->live_bytes[0] = reader->live_bytes[1] = 0;
    for (size_t slot = 0; reader->awaited_parents != 0; slot++) {
        reader->awaited_parents -= reader->slots.items[slot].is_awaited;
        reader->slots.items[slot].is_awaited = false;
    }
    return ACCEPT;
}

static bool is_sound_snapshot(struct reader *reader, struct record *record)
{
    switch (record->kind) {
    case RECORD_LIVE:
        return record->live.route < ROUTE_COUNT && record->live.time <= MAX_TIME &&
               are_pages(reader, record->live.page, record->live.pages) &&
               is_alignment(record->live.alignment) &&
               describe_buffer(reader, &record->live.type, record->live.size, record->live.stack,
                               record->live.time) &&
               (record->live.domain == 0 ||
                use_domain(reader, record->live.slot, record->live.domain, record->live.weight,
                           record->live.parent)) &&
               occupy_slot(reader, &record->live.slot);
    case RECORD_IDLE:
        return record->idle.size <= EVENT_MAX_BYTES && is_alignment(record->idle.alignment) &&
               are_pages(reader, record->idle.page, record->idle.pages) &&
               use_type(reader, &record->idle.type);
    case RECORD_HELD:
        return are_pages(reader, record->held.page, record->held.pages);
    case RECORD_STATE:
        return record->state.footprint <= EVENT_MAX_BYTES &&
               record->state.capacity <= EVENT_MAX_BYTES;
    default:
        return true;
    }
}

/* ---- Events ---- */

static bool is_sound_get(struct reader *reader, struct record *record, uint64_t time)
{
    if (record->get.route >= ROUTE_COUNT || record->get.fresh > EVENT_MAX_BYTES ||
        !are_pages(reader, record->get.page, 0) || !is_alignment(record->get.alignment))
        return false;
    if (record->get.from != 0)
        record->get.from = *number_of(reader, record->get.from - 1);
    /* To the router, a buffer that realloc made of a small block is a new one. */
    if (record->get.from != 0 && record->get.domain == 0 &&
        reader->slots.items[record->get.from - 1].buffer.domain != 0)
        record->get.from = 0;
    return describe_buffer(reader, &record->get.type, record->get.size, record->get.stack, time) &&
           (record->get.domain == 0 || use_domain(reader, record->get.slot, record->get.domain,
                                                  record->get.weight, record->get.parent)) &&
           occupy_slot(reader, &record->get.slot);
}

static bool is_sound_reclaim(struct reader *reader, struct record *record)
{
    struct slot *slot = renumber(reader, &record->reclaim.slot);
    if (slot->epoch != reader->epoch || !IS_KNOWN(reader->stacks, record->reclaim.stack) ||
        record->reclaim.dropped > EVENT_MAX_BYTES)
        return false;
    slot->epoch = 0;
    reader->event.buffer = slot->buffer;
    reader->event.domain = slot->buffer.domain;
    reader->live_bytes[slot->buffer.domain != 0] -= slot->buffer.weight;
    return true;
}

static enum outcome check_retype(struct reader *reader, struct record *record)
{
    struct slot *slot = renumber(reader, &record->retype.slot);
    if (slot->epoch != reader->epoch || !use_type(reader, &record->retype.type))
        return REJECT;
    if (record->retype.type == 0)
        return SKIP;
    slot->buffer.type = (uint32_t)record->retype.type;
    reader->event.buffer = slot->buffer;
    reader->event.domain = slot->buffer.domain;
    return ACCEPT;
}

static enum outcome check_mark(struct record *record)
{
    record->tail_size = min_size(record->tail_size, MARK_MAX_LABEL);
    bool known = record->mark.edge <= MARK_NEXT && record->mark.origin <= MARK_BY_ADAPTER;
    return known ? ACCEPT : SKIP;
}

static enum outcome check_use(const struct reader *reader, const struct record *record)
{
    if (record->use.object == 0 || !IS_KNOWN(reader->objects, record->use.object) ||
        !IS_KNOWN(reader->pool_types, record->use.type) ||
        !IS_KNOWN(reader->stacks, record->use.stack))
        return REJECT;
    if ((record->use.size | record->use.demand | record->use.capacity | record->use.lent |
         record->use.growths | record->use.spills | record->use.spilled) >= EVENT_MAX_BYTES)
        return REJECT;
    bool known =
        reader->objects[record->use.object] == DEFINED && record->use.action < ACTION_COUNT;
    return known ? ACCEPT : SKIP;
}

static enum outcome if_sound(bool sound)
{
    return sound ? ACCEPT : REJECT;
}

static enum outcome check_event(struct reader *reader, struct event *event)
{
    struct record *record = &event->record;
    uint64_t delay = record->fields[0];
    if (delay > MAX_TIME - event->time || reader->awaited_parents != 0)
        return REJECT;
    event->time += delay;
    reader->in_snapshot = false;
    switch (record->kind) {
    case RECORD_GET:
        return if_sound(is_sound_get(reader, record, event->time));
    case RECORD_RECLAIM:
        return if_sound(is_sound_reclaim(reader, record));
    case RECORD_RELEASE:
        record->release.cause = min_size(record->release.cause, RELEASE_OTHER);
        return if_sound(record->release.bytes <= EVENT_MAX_BYTES &&
                        IS_KNOWN(reader->stacks, record->release.stack));
    case RECORD_MARK:
        return check_mark(record);
    case RECORD_USE:
        return check_use(reader, record);
    case RECORD_RETYPE:
        return check_retype(reader, record);
    case RECORD_SAMPLE:
        return if_sound(record->sample.anonymous <= EVENT_MAX_BYTES &&
                        record->sample.file_backed <= EVENT_MAX_BYTES);
    case RECORD_WARM:
        return if_sound(record->warm.fresh <= EVENT_MAX_BYTES);
    default:
        return SKIP;
    }
}

static enum outcome check(struct reader *reader, struct event *event)
{
    struct record *record = &event->record;
    event->domain = 0;
    switch (record->kind) {
    case RECORD_START: {
        bool opens_segment = reader->at_segment_start;
        reader->at_segment_start = false;
        return check_start(reader, event, opens_segment);
    }
    case RECORD_PLAN:
    case RECORD_LIVE:
    case RECORD_IDLE:
    case RECORD_HELD:
    case RECORD_PLAN_CURSOR:
    case RECORD_STATE:
        if (reader->in_snapshot && reader->snapshot_repeats)
            return SKIP;
        return if_sound(reader->in_snapshot && is_sound_snapshot(reader, record));
    case RECORD_MODULE:
        return record->module.build_id_size <= record->tail_size
                   ? DEFINE(reader->modules, record->module.id, DEFINED)
                   : REJECT;
    case RECORD_STACK:
        return check_stack(reader, event);
    case RECORD_TYPE:
        return check_type(reader, event);
    case RECORD_SOURCE:
        split_names(event);
        return DEFINE(reader->sources, record->source.id, DEFINED);
    case RECORD_ADAPTER:
        split_names(event);
        return ACCEPT;
    case RECORD_OBJECT:
        split_names(event);
        return DEFINE(reader->objects, record->object.id,
                      record->object.kind < OBJECT_KIND_COUNT && event->names[0].length != 0
                          ? DEFINED
                          : NOT_UNDERSTOOD);
    case RECORD_POOL_TYPE:
        split_names(event);
        return DEFINE(reader->pool_types, record->pool_type.id, DEFINED);
    case RECORD_DOMAIN:
        return check_domain(reader, event);
    case RECORD_THREAD:
        event->thread = record->thread.id;
        return SKIP;
    case RECORD_GET:
    case RECORD_RECLAIM:
    case RECORD_RELEASE:
    case RECORD_WARM:
    case RECORD_MARK:
    case RECORD_RETYPE:
    case RECORD_SAMPLE:
    case RECORD_USE:
        break;
    default:
        if (record->kind < RECORD_FIRST_LATER_EVENT)
            return SKIP;
    }
    return check_event(reader, event);
}

/* ---- Segments ---- */

static bool begin_next_segment(struct reader *reader)
{
    const struct recording_segment *segments = reader->source.header.segments;
    size_t next = RECORDING_SEGMENTS;
    for (size_t place = 0; place < RECORDING_SEGMENTS; place++)
        if (segments[place].sequence > reader->stream.sequence &&
            (next == RECORDING_SEGMENTS || segments[place].sequence < segments[next].sequence))
            next = place;
    if (next == RECORDING_SEGMENTS)
        return false;
    stream_begin(&reader->stream, &reader->source.header, next);
    reader->in_segment = reader->at_segment_start = true;
    return true;
}

static void end_segment(struct reader *reader, enum stream_result result, uint64_t position)
{
    static const char *const CAUSES[] = {
        [STREAM_TRUNCATED] = "truncated",
        [STREAM_DAMAGED] = "damaged",
        [STREAM_OVERTAKEN] = "overwritten by its running process",
    };
    bool whole = result == STREAM_END && !reader->at_segment_start;
    reader->in_segment = false;
    reader->whole_sequence = whole ? reader->stream.sequence : 0;
    if (result != STREAM_END && reader->damage[0] == '\0') {
        struct text text = TEXT_OVER(reader->damage);
        reader->source.damage = reader->damage;
        text_add(&text, "%s at byte %lu; read up to the cut", CAUSES[result], position);
    }
}

static const struct event *next_event(struct event_source *source)
{
    struct reader *reader = (struct reader *)source;
    struct event *event = &reader->event;
    if (source->events == reader->most_events)
        return NULL;
    while (reader->in_segment || begin_next_segment(reader)) {
        uint64_t position = stream_position(&reader->stream);
        enum stream_result result = stream_next(&reader->stream, &event->record);
        if (result == STREAM_RECORD) {
            bool misplaced = reader->at_segment_start && event->record.kind != RECORD_START;
            enum outcome outcome = misplaced ? REJECT : check(reader, event);
            if (outcome == ACCEPT) {
                source->events++;
                return event;
            }
            if (outcome == SKIP)
                continue;
            result = STREAM_DAMAGED;
        }
        end_segment(reader, result, position);
    }
    return NULL;
}

/* ---- The file ---- */

static bool is_page_size(uint64_t size)
{
    return is_power_of_two(size) && size >= KIB && size <= 16 * GIB;
}

static bool read_header(struct stream_source source, struct recording_header *header,
                        struct text *error)
{
    ssize_t size = source.read(source.context, header, sizeof *header, 0);
    if (size < 0)
        text_add(error, "%s", strerror(errno));
    else if (size == 0)
        text_add(error, "empty, so not a tarn recording or truncated before its header");
    else if (memcmp(header->magic, RECORDING_MAGIC, min_size((size_t)size, sizeof header->magic)) !=
             0)
        text_add(error, "not a tarn recording");
    else if (header->version > RECORDING_VERSION)
        text_add(error, "recorded by a newer tarn (format version %u; this one reads up to %d)",
                 header->version, RECORDING_VERSION);
    else if ((size_t)size < sizeof *header)
        text_add(error, "truncated within its header, so nothing can be read");
    else if (header->version == 0 || !is_page_size(header->page_size) ||
             (header->huge_page_size != 0 && (!is_page_size(header->huge_page_size) ||
                                              header->huge_page_size < header->page_size)))
        text_add(error, "damaged in its header, so nothing can be read");
    else
        return true;
    return false;
}

struct event_source *reader_open(struct stream_source bytes, uint64_t most_events,
                                 struct text *error)
{
    struct recording_header header = {0};
    if (!read_header(bytes, &header, error))
        return NULL;
    struct reader *reader = must_alloc(1, sizeof *reader);
    reader->source =
        (struct event_source){.name = bytes.name, .header = header, .next = next_event};
    reader->most_events = most_events;
    reader->stream.source = bytes;
    return &reader->source;
}

void reader_close(struct event_source *source)
{
    struct reader *reader = (struct reader *)source;
    intern_clear(&reader->far_slots);
    free(reader->far_numbers.items);
    free(reader->near_numbers.items);
    free(reader->slots.items);
    free(reader);
}
