#include "trace/definitions.h"

#include <string.h>

#include "format/names.h"
#include "os/log.h"
#include "stack/modules.h"
#include "stack/store.h"
#include "trace/file.h"

#define MOST_NOTES 16
#define NOTE_MAX_NAME 31

/* An entry is a record without its id: the tag is the last of its four fields, and the key is the
 * kind and the other two, a byte each, and then the tail. */
#define KEY_HEAD 3
static struct intern_table types, domains, names;
static struct metadata memory;

/* A bit for each id that the segment has defined. */
typedef uint8_t id_set[INTERN_MOST_IDS / CHAR_BIT];
static struct {
    id_set modules, sources, stacks, types, domains, names;
} written;

static struct note {
    bool active;
    bool written;
    size_t size;
    char tail[NOTE_MAX_NAME + 1 + NOTE_MAX_DETAIL];
} notes[MOST_NOTES];

static const struct stack *at_hand;
static struct held_stack {
    uint32_t users;
    uint16_t count;
    bool truncated;
    uint64_t frames[];
} * held[INTERN_MOST_IDS];

static uint8_t tail[PATH_MAX + BUILD_ID_MAX_SIZE];

_Static_assert(sizeof tail >= (size_t)STACK_MAX_FRAMES * 2 * NUMBER_MAX_SIZE, "a stack must fit");

static void note_overflow(const struct intern_table *table, bool *warned, const char *plural)
{
    if (!LOAD(table->has_overflowed))
        return;
    if (!*warned)
        log_line("more than %d different %s; further ones are recorded as unknown", INTERN_MOST_IDS,
                 plural);
    *warned = true;
    file_add_flags(RECORDING_OVERFLOWED);
}

uint32_t definitions_stack_id(const struct stack *stack)
{
    static bool warned;
    note_overflow(&store.stacks, &warned, "stacks");
    note_overflow(&store.sources, &(bool){true}, "");
    at_hand = stack != NULL ? stack : at_hand;
    return stack != NULL ? stack->id : 0;
}

static size_t held_size(uint32_t count)
{
    return sizeof(struct held_stack) + count * sizeof(uint64_t);
}

bool definitions_hold_stack(uint32_t id)
{
    if (id != 0 && held[id] == NULL && at_hand != NULL && at_hand->id == id &&
        (held[id] = metadata_alloc(&memory, held_size(at_hand->count))) != NULL) {
        *held[id] = (struct held_stack){0, (uint16_t)at_hand->count, at_hand->truncated};
        memcpy(held[id]->frames, at_hand->frames, at_hand->count * sizeof(uint64_t));
    }
    if (held[id] != NULL)
        held[id]->users++;
    return held[id] != NULL;
}

void definitions_release_stack(uint32_t id)
{
    if (--held[id]->users != 0)
        return;
    metadata_free(&memory, held[id], held_size(held[id]->count));
    held[id] = NULL;
}

void definitions_end_section(void)
{
    at_hand = NULL;
}

/* The record's tail lies in `tail` up to `end`, behind room for the head. */
static uint32_t intern_record(struct intern_table *table, const struct record *record,
                              const uint8_t *end)
{
    memcpy(
        tail,
        (uint8_t[]){(uint8_t)record->kind, (uint8_t)record->fields[1], (uint8_t)record->fields[2]},
        KEY_HEAD);
    struct slice key = {(char *)tail, (size_t)(end - tail)};
    bool is_full = table == &domains && table->last_id + 1 == RECORDING_MAX_DOMAINS;
    return intern(table, key, record->fields[3], is_full ? NULL : &memory);
}

uint32_t definitions_type_id(const struct tarn_type *type)
{
    static bool warned;
    if (type == NULL || type->kind == TARN_KIND_BYTES)
        return 0;
    uint8_t *end = tail + KEY_HEAD;
    for (size_t axis = 0; axis < type->rank; axis++)
        end = number_encode(end, (uint64_t)type->dims[axis]);
    uint32_t id =
        intern_record(&types, &(struct record){.kind = RECORD_TYPE, .type = {0, type->kind}}, end);
    note_overflow(&types, &warned, "types");
    return id;
}

uint32_t definitions_name_id(struct record record, const char *name)
{
    static bool warned;
    bool is_domain = record.kind == RECORD_DOMAIN;
    size_t length = strnlen(name, is_domain ? DOMAIN_MAX_NAME : FULL_TYPE_MAX_SIZE);
    uint32_t id = intern_record(is_domain ? &domains : &names, &record,
                                mempcpy(tail + KEY_HEAD, name, length));
    note_overflow(&names, &warned, "names of tensors, pools, workspaces and their types");
    return id;
}

static bool is_written(const uint8_t *bits, uint64_t id)
{
    return id == 0 || (bits[id / CHAR_BIT] >> id % CHAR_BIT & 1) != 0;
}

/* Appends the record with this tail, and notes that the segment has it. */
static bool append(struct record record, const void *start, size_t size, uint8_t *bits)
{
    record.tail = start;
    record.tail_size = size;
    if (!file_append(&record))
        return false;
    bits[record.fields[0] / CHAR_BIT] |= (uint8_t)(1U << record.fields[0] % CHAR_BIT);
    return true;
}

static bool write_interned(const struct intern_table *table, uint64_t id, uint8_t *bits)
{
    if (is_written(bits, id))
        return true;
    const struct interned *entry = table->by_id[id];
    const uint8_t *key = (const uint8_t *)entry->words;
    return append((struct record){.kind = key[0], .fields = {id, key[1], key[2], entry->tag}},
                  key + KEY_HEAD, entry->size - KEY_HEAD, bits);
}

static bool write_module(uint32_t id)
{
    if (is_written(written.modules, id))
        return true;
    const struct module *module = modules_by_id(id);
    uint8_t *end = mempcpy(tail, module->build_id, module->build_id_size);
    end = mempcpy(end, module->path, strnlen(module->path, PATH_MAX));
    struct record record = {.kind = RECORD_MODULE,
                            .module = {id, module->placement.base, module->build_id_size}};
    return append(record, tail, (size_t)(end - tail), written.modules);
}

static bool write_source(uint64_t id)
{
    if (is_written(written.sources, id))
        return true;
    const struct interned *source = LOAD(store.sources.by_id[id]);
    return append((struct record){.kind = RECORD_SOURCE, .source = {id, source->tag}},
                  source->words, min_size(source->size, sizeof tail), written.sources);
}

static bool write_stack(uint64_t id)
{
    if (is_written(written.stacks, id))
        return true;
    const struct held_stack *copy = held[id];
    const uint64_t *first = copy != NULL ? copy->frames : at_hand->frames;
    const uint64_t *last = first + (copy != NULL ? copy->count : at_hand->count);
    bool truncated = copy != NULL ? copy->truncated : at_hand->truncated;
    for (const uint64_t *frame = first; frame < last; frame++) {
        if (frame_module(*frame) == MODULE_OF_SOURCES ? !write_source(frame_address(*frame))
                                                      : !write_module(frame_module(*frame)))
            return false;
    }
    uint8_t *end = tail;
    for (const uint64_t *frame = first; frame < last; frame++)
        end = number_encode(number_encode(end, frame_module(*frame)), frame_address(*frame));
    return append((struct record){.kind = RECORD_STACK, .stack = {id, truncated}}, tail,
                  (size_t)(end - tail), written.stacks);
}

bool definitions_write(uint64_t stack, uint64_t type, uint64_t domain)
{
    return write_stack(stack) && write_interned(&types, type, written.types) &&
           write_interned(&domains, domain, written.domains);
}

bool definitions_write_name(uint64_t id)
{
    return write_interned(&names, id, written.names);
}

void definitions_set_note(const char *name, bool active, const char *detail)
{
    struct note fresh = {.active = active};
    char *end = mempcpy(fresh.tail, name, strnlen(name, NOTE_MAX_NAME));
    end = mempcpy(end + 1, detail, strnlen(detail, NOTE_MAX_DETAIL));
    fresh.size = (size_t)(end - fresh.tail);
    for (struct note *note = notes; note < notes + MOST_NOTES; note++) {
        if (note->size != 0 && strcmp(note->tail, fresh.tail) != 0)
            continue;
        if (note->active != active || memcmp(note->tail, fresh.tail, sizeof fresh.tail) != 0)
            *note = fresh;
        return;
    }
}

bool definitions_write_notes(bool all)
{
    for (struct note *note = notes; note < notes + MOST_NOTES && note->size != 0; note++) {
        struct record record = {.kind = RECORD_ADAPTER, .adapter = {note->active}};
        record.tail = (const uint8_t *)note->tail;
        record.tail_size = note->size;
        if ((all || !note->written) && !file_append(&record))
            return false;
        note->written = true;
    }
    return true;
}

void definitions_reset(void)
{
    memset(&written, 0, sizeof written);
}
