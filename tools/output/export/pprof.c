/* pprof's profile.proto, compressed: a sample per site, with each of its figures. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/arith.h"
#include "output/export/protobuf.h"
#include "output/writers.h"
#include "passes/symbols/search.h"

/* The numbers of the fields. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINE_FRAMES = 10,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME = 3,
    FUNCTION_FILE = 4
};

#define GZIP_WINDOW_BITS (15 + 16)
#define ZLIB_MEMORY_LEVEL 8

/* The first four have the names of Go's heap profiles, which pprof has options for. */
static const struct {
    const char *name;
    const char *unit;
    unsigned figure;
} SAMPLE_TYPES[] = {
    {"alloc_objects", "count", FIGURE_GETS},
    {"alloc_space", "bytes", FIGURE_REQUESTED_BYTES},
    {"inuse_objects", "count", FIGURE_LIVE_BUFFERS},
    {"inuse_space", "bytes", FIGURE_LIVE_BYTES},
    {"spill_objects", "count", FIGURE_SPILLS},
    {"spill_space", "bytes", FIGURE_SPILLED_BYTES},
    {"peak_objects", "count", FIGURE_BUFFERS_AT_PEAK},
    {"peak_space", "bytes", FIGURE_BYTES_AT_PEAK},
    {"account_space", "bytes", STACK_ACCOUNT_BYTES},
};

/* A list's items need not be adjacent, so each string and function goes out when it is first met.
 * Parca indexes the lists by id, so the ids of each must run from 1 in the order written. */
struct profile {
    const struct sites *sites;
    FILE *out;
    z_stream stream;
    struct message item;
    struct message definition;
    struct intern strings;
    struct intern functions;
    struct intern modules;
    uint64_t last_location;
};

static void flush(struct profile *profile, struct message *message, int how)
{
    uint8_t chunk[16 * KIB];
    profile->stream.next_in = message->bytes.items;
    profile->stream.avail_in = (unsigned)message->bytes.count;
    do {
        profile->stream.next_out = chunk;
        profile->stream.avail_out = sizeof chunk;
        deflate(&profile->stream, how);
        fwrite(chunk, 1, sizeof chunk - profile->stream.avail_out, profile->out);
    } while (profile->stream.avail_out == 0);
    message->bytes.count = 0;
}

static void end_item(struct profile *profile, struct message *message, size_t begun)
{
    message_end(message, begun);
    flush(profile, message, Z_NO_FLUSH);
}

static uint64_t string_id(struct profile *profile, const char *text)
{
    size_t before = intern_count(&profile->strings);
    text = text != NULL ? text : "";
    uint32_t id = intern_add(&profile->strings, text, strlen(text));
    if (id == before) {
        message_text(&profile->definition, PROFILE_STRING, text);
        flush(profile, &profile->definition, Z_NO_FLUSH);
    }
    return id;
}

static uint64_t function_id(struct profile *profile, const struct frame *frame)
{
    /* pprof rewrites a name that equals its system name, as if it were C++. */
    bool has_longer = frame->function != NULL && strcmp(frame->function, frame->name) != 0;
    uint64_t key[] = {string_id(profile, frame->name),
                      string_id(profile, has_longer ? frame->function : NULL),
                      string_id(profile, frame->file)};
    size_t before = intern_count(&profile->functions);
    uint64_t id = intern_add(&profile->functions, key, sizeof key) + 1;
    if (id > before) {
        struct message *function = &profile->definition;
        size_t begun = message_begin(function, PROFILE_FUNCTION);
        message_number(function, FUNCTION_ID, id);
        message_number(function, FUNCTION_NAME, key[0]);
        message_number(function, FUNCTION_SYSTEM_NAME, key[1]);
        message_number(function, FUNCTION_FILE, key[2]);
        end_item(profile, function, begun);
    }
    return id;
}

static uint64_t mapping_id(struct profile *profile, const struct module *module)
{
    uintptr_t key = (uintptr_t)module;
    size_t before = intern_count(&profile->modules);
    uint64_t id = intern_add(&profile->modules, &key, sizeof key) + 1;
    if (id <= before)
        return id;
    char *build_id = module != NULL ? module_build_id_text(module) : NULL;
    uint64_t names[] = {string_id(profile, module != NULL ? module->path : NULL),
                        string_id(profile, build_id)};
    free(build_id);
    struct message *mapping = &profile->definition;
    size_t begun = message_begin(mapping, PROFILE_MAPPING);
    message_number(mapping, MAPPING_ID, id);
    message_number(mapping, MAPPING_FILE, names[0]);
    message_number(mapping, MAPPING_BUILD_ID, names[1]);
    /* With these, pprof opens no binary and keeps the names. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        message_number(mapping, field, 1);
    end_item(profile, mapping, begun);
    return id;
}

static void write_location(struct profile *profile, uint64_t id, const struct location *location,
                           const struct frame *frames, size_t frame_count)
{
    struct message *item = &profile->item;
    size_t begun = message_begin(item, PROFILE_LOCATION);
    message_number(item, LOCATION_ID, id);
    message_number(item, LOCATION_MAPPING, mapping_id(profile, location->module));
    message_number(item, LOCATION_ADDRESS, location->address);
    for (size_t index = 0; index < frame_count; index++) {
        size_t line = message_begin(item, LOCATION_LINE);
        message_number(item, LINE_FUNCTION, function_id(profile, &frames[index]));
        message_number(item, LINE_NUMBER, frames[index].line);
        message_end(item, line);
    }
    end_item(profile, item, begun);
}

/* The interpreter makes every object in the same few functions, for whichever line of Python. */
static bool only_passes_on(const struct frame_walk *walk, const struct frame *frame)
{
    return frame->is_wrapper || (walk->site->named_after->is_python &&
                                 module_is_interpreter(frame_walk_location(walk)->module));
}

/* pprof ranks by the innermost frame, which would else be the same wrapper for every site. So a
 * stack starts after its wrappers, in a location of its own. Returns that location's level. */
static size_t write_first_location(struct profile *profile, uint64_t id, const struct sites *sites,
                                   const struct site *site)
{
    struct frame_walk walk = {sites, site, 0, 0};
    const struct frame *first = frame_walk_next(&walk);
    while (first != NULL && only_passes_on(&walk, first) && first != site->named_after)
        first = frame_walk_next(&walk);
    if (first == NULL) {
        write_location(profile, id, &(struct location){0}, site->named_after, 1);
    } else {
        const struct location *location = frame_walk_location(&walk);
        write_location(profile, id, location, first,
                       location->frames.count - (size_t)(first - location->frames.items));
    }
    return walk.level;
}

static void write_sample(void *context, const struct stack_row *row)
{
    struct profile *profile = context;
    const struct site *site = row->site;
    uint64_t leaf_id = ++profile->last_location;
    size_t level = write_first_location(profile, leaf_id, profile->sites, site);
    for (size_t index = COUNT_OF(row->roots); index-- != 0;)
        if (row->roots[index] != NULL)
            write_location(profile, ++profile->last_location, &(struct location){0},
                           &(struct frame){.name = row->roots[index]}, 1);
    struct message *item = &profile->item;
    size_t begun = message_begin(item, PROFILE_SAMPLE);
    size_t list = message_begin(item, SAMPLE_LOCATIONS);
    message_item(item, leaf_id);
    while (++level < site->depth)
        message_item(item, site->locations[level] + UINT64_C(1));
    for (uint64_t root_id = leaf_id + 1; root_id <= profile->last_location; root_id++)
        message_item(item, root_id);
    message_end(item, list);
    list = message_begin(item, SAMPLE_VALUES);
    for (size_t index = 0; index < COUNT_OF(SAMPLE_TYPES); index++)
        message_item(item, min_size(row->of[SAMPLE_TYPES[index].figure], INT64_MAX));
    message_end(item, list);
    end_item(profile, item, begun);
}

static void write_value_type(struct profile *profile, unsigned field, const char *name,
                             const char *unit)
{
    struct message *item = &profile->item;
    size_t begun = message_begin(item, field);
    message_number(item, VALUE_TYPE_NAME, string_id(profile, name));
    message_number(item, VALUE_TYPE_UNIT, string_id(profile, unit));
    end_item(profile, item, begun);
}

static void write_types(struct profile *profile, unsigned by)
{
    for (size_t index = 0; index < COUNT_OF(SAMPLE_TYPES); index++) {
        const char *name = SAMPLE_TYPES[index].name;
        if (SAMPLE_TYPES[index].figure == by)
            message_number(&profile->item, PROFILE_DEFAULT_SAMPLE_TYPE, string_id(profile, name));
        write_value_type(profile, PROFILE_SAMPLE_TYPE, name, SAMPLE_TYPES[index].unit);
    }
    /* Parca and Pyroscope know a heap profile by this type. The values are already scaled by the
     * samples' weights, so each stands for single bytes. */
    write_value_type(profile, PROFILE_PERIOD_TYPE, "space", "bytes");
    message_number(&profile->item, PROFILE_PERIOD, 1);
}

/* Parca files a profile under its time, so each one of a live recording needs a later one. It has
 * no duration, which would make Parca add successive profiles up. */
static uint64_t last_moment(const struct model *model)
{
    uint64_t last = 0;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        last = max_size(last, process->header.wall_clock + process->last_time);
    }
    return last;
}

void export_pprof(const struct model *model, struct stack_choice choice, FILE *out)
{
    const struct sites *sites = &model->sites;
    struct profile profile = {sites, out, .last_location = sites->locations.count};
    if (deflateInit2(&profile.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    string_id(&profile, "");
    write_types(&profile, choice.figure);

    /* pprof takes the first mapping for the program's, and a recording has no one program. */
    mapping_id(&profile, NULL);
    for (size_t number = 0; number < sites->locations.count; number++) {
        const struct location *location = &sites->locations.items[number];
        write_location(&profile, number + 1, location, location->frames.items,
                       location->frames.count);
    }
    stack_rows_visit(model, choice.kinds, write_sample, &profile);
    message_number(&profile.item, PROFILE_TIME, last_moment(model));
    flush(&profile, &profile.item, Z_FINISH);

    deflateEnd(&profile.stream);
    free(profile.item.bytes.items);
    free(profile.definition.bytes.items);
    intern_clear(&profile.strings);
    intern_clear(&profile.functions);
    intern_clear(&profile.modules);
}
