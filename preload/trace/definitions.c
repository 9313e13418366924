#include "trace/definitions.h"

#include "base/hash.h"
#include "format/names.h"
#include "os/log.h"
#include "os/sys.h"
#include "stack/modules.h"
#include "stack/sources.h"
#include "stack/stacks.h"
#include "trace/file.h"

/* A type's kind and dims. */
struct known_type {
    uint32_t id;
    UT_hash_handle hh;
    uint64_t words[];
};

/* An OBJECT or a POOL_TYPE, by its record's kind, two fields and text. */
struct known_name {
    uint32_t id;
    UT_hash_handle hh;
    uint8_t key[];
};

static struct known_name *names;
static uint32_t last_name;

static struct known_type *types_by_words;
static struct known_type *types_by_id[RECORDING_MAX_TYPES];
static uint32_t last_type;

/* A bit for each id that the segment has defined. */
static struct {
    uint8_t modules[RECORDING_MAX_MODULES / CHAR_BIT];
    uint8_t sources[RECORDING_MAX_SOURCES / CHAR_BIT];
    uint8_t stacks[RECORDING_MAX_STACKS / CHAR_BIT];
    uint8_t types[RECORDING_MAX_TYPES / CHAR_BIT];
    uint8_t names[RECORDING_MAX_NAMES / CHAR_BIT];
} written;

static uint8_t tail[PATH_MAX + BUILD_ID_MAX_SIZE];

_Static_assert(sizeof tail >= (size_t)STACK_MAX_FRAMES * 2 * NUMBER_MAX_SIZE, "a stack must fit");

static void note_overflow(bool *warned, unsigned most, const char *plural)
{
    if (!*warned)
        log_line("more than %u different %s; further ones are recorded as unknown", most, plural);
    *warned = true;
    file_add_flags(RECORDING_OVERFLOWED);
}

uint32_t definitions_stack_id(const struct stack *stack)
{
    static bool warned;
    if (stack == NULL)
        return 0;
    if (sources_overflowed())
        file_add_flags(RECORDING_OVERFLOWED);
    if (stack->id == 0 && stack->count != 0 && stacks_are_full())
        note_overflow(&warned, RECORDING_MAX_STACKS, "stacks");
    return stack->id;
}

static uint32_t add_type(const uint64_t *words, unsigned size)
{
    static bool warned;
    if (last_type + 1 == RECORDING_MAX_TYPES) {
        note_overflow(&warned, RECORDING_MAX_TYPES, "types");
        return 0;
    }
    struct known_type *known = meta_alloc(sizeof *known + size);
    if (known == NULL)
        return 0;
    memcpy(known->words, words, size);
    HASH_ADD_KEYPTR(hh, types_by_words, known->words, size, known);
    if (!HASH_ADDED(known)) {
        meta_free(known, sizeof *known + size);
        return 0;
    }
    known->id = ++last_type;
    types_by_id[known->id] = known;
    return known->id;
}

uint32_t definitions_intern_type(const struct tarn_type *type)
{
    if (type->kind == TARN_KIND_BYTES)
        return 0;
    uint64_t words[1 + TARN_MAX_RANK] = {type->kind};
    memcpy(words + 1, type->dims, type->rank * sizeof *words);
    unsigned size = (1 + type->rank) * (unsigned)sizeof *words;
    const struct known_type *known;
    HASH_FIND(hh, types_by_words, words, size, known);
    return known != NULL ? known->id : add_type(words, size);
}

static bool is_written(const uint8_t *bits, uint64_t id)
{
    return id == 0 || (bits[id / CHAR_BIT] >> id % CHAR_BIT & 1) != 0;
}

/* Appends the record, with `tail` up to `end`, and notes that the segment has it. */
static bool write_definition(struct record *record, const uint8_t *end, uint8_t *bits)
{
    record->tail = tail;
    record->tail_size = (size_t)(end - tail);
    if (!file_append(record))
        return false;
    uint64_t id = record->fields[0];
    bits[id / CHAR_BIT] |= (uint8_t)(1U << id % CHAR_BIT);
    return true;
}

static bool write_module(uint32_t id)
{
    if (is_written(written.modules, id))
        return true;
    const struct module *module = modules_by_id(id);
    uint8_t *end = mempcpy(tail, module->build_id, module->build_id_size);
    end = mempcpy(end, module->path, strnlen(module->path, PATH_MAX));
    struct record record = {.kind = RECORD_MODULE};
    record.module.id = id;
    record.module.base = module->placement.base;
    record.module.build_id_size = module->build_id_size;
    return write_definition(&record, end, written.modules);
}

static bool write_source(uint64_t id)
{
    if (is_written(written.sources, id))
        return true;
    const struct source *source = sources_by_id(id);
    uint8_t *end = mempcpy(tail, source->text.data, min_size(source->text.length, sizeof tail));
    struct record record = {.kind = RECORD_SOURCE, .source = {id, source->line}};
    return write_definition(&record, end, written.sources);
}

bool definitions_write_stack(uint32_t id)
{
    if (is_written(written.stacks, id))
        return true;
    const struct known_stack *stack = stacks_by_id(id);
    size_t count = stack->count;
    for (size_t index = 0; index < count; index++) {
        uint64_t frame = stack->frames[index];
        if (frame_module(frame) == MODULE_OF_SOURCES ? !write_source(frame_address(frame))
                                                     : !write_module(frame_module(frame)))
            return false;
    }
    uint8_t *end = tail;
    for (size_t index = 0; index < count; index++) {
        end = number_encode(end, frame_module(stack->frames[index]));
        end = number_encode(end, frame_address(stack->frames[index]));
    }
    struct record record = {.kind = RECORD_STACK};
    record.stack.id = id;
    record.stack.truncated = stack->truncated;
    return write_definition(&record, end, written.stacks);
}

bool definitions_write_type(uint32_t id)
{
    if (is_written(written.types, id))
        return true;
    const struct known_type *type = types_by_id[id];
    uint8_t *end = tail;
    for (size_t index = 1; index < type->hh.keylen / sizeof *type->words; index++)
        end = number_encode(end, type->words[index]);
    struct record record = {.kind = RECORD_TYPE};
    record.type.id = id;
    record.type.kind = type->words[0];
    return write_definition(&record, end, written.types);
}

static uint32_t intern_name(const uint8_t *key, unsigned size)
{
    static bool warned;
    struct known_name *known;
    HASH_FIND(hh, names, key, size, known);
    if (known != NULL)
        return known->id;
    if (last_name + 1 == RECORDING_MAX_NAMES) {
        note_overflow(&warned, RECORDING_MAX_NAMES, "pools, workspaces and their types");
        return 0;
    }
    known = meta_alloc(sizeof *known + size);
    if (known == NULL)
        return 0;
    memcpy(known->key, key, size);
    HASH_ADD_KEYPTR(hh, names, known->key, size, known);
    if (!HASH_ADDED(known)) {
        meta_free(known, sizeof *known + size);
        return 0;
    }
    known->id = ++last_name;
    return known->id;
}

static bool write_name(struct record *record, const char *text, uint64_t *id)
{
    uint8_t *end = mempcpy(tail, text, strnlen(text, FULL_TYPE_MAX_SIZE));
    uint8_t fields[] = {0, (uint8_t)record->kind, (uint8_t)record->object.kind,
                        (uint8_t)record->object.flags};
    memcpy(end, fields, sizeof fields);
    *id = record->fields[0] = intern_name(tail, (unsigned)((size_t)(end - tail) + sizeof fields));
    return is_written(written.names, *id) || write_definition(record, end, written.names);
}

bool definitions_write_object(const struct link_object *object, uint64_t *id)
{
    struct record record = {.kind = RECORD_OBJECT, .object = {0, object->kind, object->flags}};
    return write_name(&record, object->name, id);
}

bool definitions_write_pool_type(const char *type, uint64_t *id)
{
    *id = 0;
    return type == NULL || write_name(&(struct record){.kind = RECORD_POOL_TYPE}, type, id);
}

void definitions_reset(void)
{
    memset(&written, 0, sizeof written);
}
