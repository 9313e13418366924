#include "record/definitions.h"

#include "base/hash.h"
#include "record/file.h"
#include "system/say.h"
#include "system/sys.h"
#include "unwind/modules.h"
#include "unwind/sources.h"

/* A stack's frames, or a type's kind and dims. */
struct definition {
    uint32_t id;
    uint32_t written_in; /* an epoch */
    bool truncated;
    UT_hash_handle hh;
    uint64_t words[];
};

struct table {
    struct definition *by_words;
    struct definition **by_id;
    uint32_t count;
};

static struct table stacks;
static struct table types;
static uint32_t epoch = 1;
static uint32_t module_written_in[RECORDING_MAX_MODULES];
static uint32_t source_written_in[RECORDING_MAX_SOURCES];
static uint8_t tail[PATH_MAX + BUILD_ID_MAX_SIZE];

_Static_assert(sizeof tail >= (size_t)STACK_MAX_FRAMES * 2 * NUMBER_MAX_SIZE, "a stack must fit");

static struct definition *intern(struct table *table, uint32_t most, const char *plural,
                                 const uint64_t *words, size_t count)
{
    unsigned size = (unsigned)(count * sizeof *words);
    struct definition *definition;
    HASH_FIND(hh, table->by_words, words, size, definition);
    if (definition != NULL)
        return definition;
    if (table->count + 1 >= most) {
        if (table->count++ + 1 == most)
            say("more than %u different %s; further ones are recorded as unknown", most, plural);
        table->count = most;
        file_add_flags(RECORDING_OVERFLOWED);
        return NULL;
    }

    if (table->by_id == NULL)
        table->by_id = meta_alloc(most * sizeof(struct definition *));
    definition = table->by_id != NULL ? meta_alloc(sizeof *definition + size) : NULL;
    if (definition == NULL)
        return NULL;
    memcpy(definition->words, words, size);
    HASH_ADD_KEYPTR(hh, table->by_words, definition->words, size, definition);
    if (!HASH_ADDED(definition)) {
        meta_free(definition, sizeof *definition + size);
        return NULL;
    }
    definition->id = ++table->count;
    table->by_id[definition->id] = definition;
    return definition;
}

uint32_t definitions_intern_stack(const struct stack *stack)
{
    if (stack == NULL || stack->count == 0)
        return 0;
    if (sources_overflowed())
        file_add_flags(RECORDING_OVERFLOWED);
    struct definition *definition =
        intern(&stacks, RECORDING_MAX_STACKS, "stacks", stack->frames, stack->count);
    if (definition == NULL)
        return 0;
    definition->truncated = stack->truncated;
    return definition->id;
}

uint32_t definitions_intern_type(const struct tarn_type *type)
{
    if (type->kind == TARN_KIND_BYTES)
        return 0;
    uint64_t words[1 + TARN_MAX_RANK] = {type->kind};
    memcpy(words + 1, type->dims, type->rank * sizeof *words);
    const struct definition *definition =
        intern(&types, RECORDING_MAX_TYPES, "types", words, 1 + (size_t)type->rank);
    return definition != NULL ? definition->id : 0;
}

/* Appends the record, with `tail` up to `end`, and notes that the segment has it. */
static bool write_definition(struct record *record, const uint8_t *end, uint32_t *written_in)
{
    record->tail = tail;
    record->tail_size = (size_t)(end - tail);
    if (!file_append(record))
        return false;
    *written_in = epoch;
    return true;
}

static bool write_module(uint32_t id)
{
    if (id == 0 || module_written_in[id] == epoch)
        return true;
    const struct module *module = modules_by_id(id);
    uint8_t *end = mempcpy(tail, module->build_id, module->build_id_size);
    end = mempcpy(end, module->path, strnlen(module->path, PATH_MAX));
    struct record record = {.kind = RECORD_MODULE};
    record.module.id = id;
    record.module.base = module->placement.base;
    record.module.build_id_size = module->build_id_size;
    return write_definition(&record, end, &module_written_in[id]);
}

static bool write_source(uint64_t id)
{
    if (source_written_in[id] == epoch)
        return true;
    const struct source *source = sources_by_id(id);
    uint8_t *end = mempcpy(tail, source->text.data, min_size(source->text.length, sizeof tail));
    struct record record = {.kind = RECORD_SOURCE, .source = {id, source->line}};
    return write_definition(&record, end, &source_written_in[id]);
}

bool definitions_write_stack(uint32_t id)
{
    struct definition *stack = id != 0 ? stacks.by_id[id] : NULL;
    if (stack == NULL || stack->written_in == epoch)
        return true;
    size_t count = stack->hh.keylen / sizeof *stack->words;
    for (size_t index = 0; index < count; index++) {
        uint64_t frame = stack->words[index];
        if (frame_module(frame) == MODULE_OF_SOURCES ? !write_source(frame_address(frame))
                                                     : !write_module(frame_module(frame)))
            return false;
    }
    uint8_t *end = tail;
    for (size_t index = 0; index < count; index++) {
        end = number_encode(end, frame_module(stack->words[index]));
        end = number_encode(end, frame_address(stack->words[index]));
    }
    struct record record = {.kind = RECORD_STACK};
    record.stack.id = id;
    record.stack.truncated = stack->truncated;
    return write_definition(&record, end, &stack->written_in);
}

bool definitions_write_type(uint32_t id)
{
    struct definition *type = id != 0 ? types.by_id[id] : NULL;
    if (type == NULL || type->written_in == epoch)
        return true;
    uint8_t *end = tail;
    for (size_t index = 1; index < type->hh.keylen / sizeof *type->words; index++)
        end = number_encode(end, type->words[index]);
    struct record record = {.kind = RECORD_TYPE};
    record.type.id = id;
    record.type.kind = type->words[0];
    return write_definition(&record, end, &type->written_in);
}

void definitions_reset(void)
{
    epoch++;
}
