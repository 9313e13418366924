#include "live/reading_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arith.h"
#include "format/bell.h"
#include "util/files.h"
#include "util/json.h"
#include "util/log.h"
#include "util/words.h"

#define VERSION 1
#define MOST_PARSING_COST (512 * MIB)
#define MOST_PROCESSES 65536
#define LARGEST_SIZE (UINT64_C(1) << 50)
#define LARGEST_NUMBER (UINT64_C(1) << 62)

/* The numbers of a structure, by their keys. A table ends with a NULL key. */
struct field {
    const char *key;
    size_t offset;
    uint64_t most;
};

#define FIELD(type, name, most)                  \
    {                                            \
#name, offsetof(struct type, name), most \
    }
#define SIZE(type, name) FIELD(type, name, LARGEST_SIZE)

static const struct field READING[] = {FIELD(reading, time, LARGEST_NUMBER),
                                       FIELD(reading, end_time, LARGEST_NUMBER),
                                       SIZE(reading, kills),
                                       FIELD(reading, kill_limit, LARGEST_NUMBER),
                                       SIZE(reading, is_last),
                                       SIZE(reading, duplicates),
                                       FIELD(reading, device_time, LARGEST_NUMBER),
                                       {0}};

static const struct field CONTAINER[] = {SIZE(container_reading, total),
                                         SIZE(container_reading, peak),
                                         FIELD(container_reading, limit, LARGEST_NUMBER),
                                         SIZE(container_reading, anonymous),
                                         SIZE(container_reading, cache),
                                         SIZE(container_reading, mapped),
                                         SIZE(container_reading, shared_memory),
                                         SIZE(container_reading, kernel),
                                         SIZE(container_reading, sockets),
                                         {0}};

static const struct field PROCESS[] = {SIZE(process_reading, pid),
                                       SIZE(process_reading, parent),
                                       FIELD(process_reading, started, LARGEST_NUMBER),
                                       FIELD(process_reading, time, LARGEST_NUMBER),
                                       SIZE(process_reading, bytes),
                                       SIZE(process_reading, peak_resident),
                                       SIZE(process_reading, page_tables),
                                       {0}};

static const struct field FILES[] = {FIELD(file_reading, kind, FILE_KIND_COUNT - 1),
                                     SIZE(file_reading, mapped),
                                     SIZE(file_reading, resident),
                                     SIZE(file_reading, written),
                                     SIZE(file_reading, stored),
                                     SIZE(file_reading, misaligned),
                                     {0}};

static const struct field DEVICES[] = {
    SIZE(device_reading, capacity), SIZE(device_reading, used), SIZE(device_reading, is_own), {0}};

/* Areas and runs are long lists of four numbers each. */
#define ROW_LENGTH 4
_Static_assert(sizeof(struct area) == sizeof(uint64_t[ROW_LENGTH]) &&
                   sizeof(struct page_run) == sizeof(uint64_t[ROW_LENGTH]),
               "they are stored as rows of numbers");

/* ---- Writing ---- */

static json_t *object_of(const void *source, const struct field *field)
{
    json_t *object = json_object();
    for (; field->key != NULL; field++) {
        uint64_t number = *(const uint64_t *)((const char *)source + field->offset);
        if (number != 0)
            set_key(object, field->key, number_value(number));
    }
    return object;
}

static json_t *rows_of(const void *rows, size_t count)
{
    json_t *list = json_array();
    for (size_t index = 0; index < count * ROW_LENGTH; index++)
        json_array_append_new(list, number_value(((const uint64_t *)rows)[index]));
    return list;
}

static json_t *value_of(const struct reading *reading)
{
    json_t *processes = json_array();
    for (size_t index = 0; index < reading->processes.count; index++) {
        const struct process_reading *process = &reading->processes.items[index];
        json_t *object = object_of(process, PROCESS);
        set_key(object, "name", string_value(process->name));
        set_key(object, "forked", json_boolean(process->is_forked));
        set_key(object, "reader", json_boolean(process->is_reader));
        set_key(object, "areas", rows_of(process->areas.items, process->areas.count));
        set_key(object, "runs", rows_of(process->runs.items, process->runs.count));
        json_array_append_new(processes, object);
    }
    json_t *files = json_array();
    for (size_t index = 0; index < reading->files.count; index++) {
        json_t *object = object_of(&reading->files.items[index], FILES);
        set_key(object, "path", string_value(reading->files.items[index].path));
        json_array_append_new(files, object);
    }
    json_t *devices = json_array();
    for (size_t index = 0; index < reading->devices.count; index++) {
        json_t *object = object_of(&reading->devices.items[index], DEVICES);
        set_key(object, "bus", string_value(reading->devices.items[index].bus.text));
        json_array_append_new(devices, object);
    }
    json_t *object = object_of(reading, READING);
    set_key(object, "version", number_value(VERSION));
    set_key(object, "container", object_of(&reading->container, CONTAINER));
    if (reading->settings != NULL)
        set_key(object, "settings", string_value(reading->settings));
    set_key(object, "processes", processes);
    set_key(object, "files", files);
    set_key(object, "devices", devices);
    return object;
}

static int write_text(const char *text, size_t size, void *file)
{
    return size == 0 || gzwrite(file, text, (unsigned)size) > 0 ? 0 : -1;
}

bool reading_write(const struct reading *reading, const char *path)
{
    char *draft = must_format("%s.new", path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    gzFile file = descriptor >= 0 ? gzdopen(descriptor, "w1") : NULL;
    bool done = file != NULL;
    if (done) {
        json_t *value = value_of(reading);
        done = json_dump_callback(value, write_text, file, JSON_COMPACT) == 0;
        json_decref(value);
        done = gzclose(file) == Z_OK && done && rename(draft, path) == 0;
    }
    if (!done)
        unlink(draft);
    free(draft);
    return done;
}

/* ---- Reading ---- */

static bool take_fields(const json_t *object, void *target, const struct field *field)
{
    for (; field->key != NULL; field++) {
        uint64_t number = (uint64_t)json_integer_value(json_object_get(object, field->key));
        if (number > field->most)
            return false;
        *(uint64_t *)((char *)target + field->offset) = number;
    }
    return json_is_object(object);
}

/* Each row starts with an address and a size, and lies above the last. */
static bool take_rows(const json_t *list, void *target, size_t count)
{
    uint64_t *row = target;
    for (uint64_t index = 0, end = 0; index < count; index++, row += ROW_LENGTH) {
        for (size_t place = 0; place < ROW_LENGTH; place++) {
            row[place] =
                (uint64_t)json_integer_value(json_array_get(list, index * ROW_LENGTH + place));
            if (row[place] > (place == 0 ? LARGEST_NUMBER : LARGEST_SIZE))
                return false;
        }
        if (row[0] < end || row[1] == 0)
            return false;
        end = row[0] + row[1];
    }
    return true;
}

static char *take_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return must_format("%s", text != NULL ? text : "");
}

static bool take_process(const json_t *object, struct reading *reading)
{
    struct process_reading *process = ARRAY_PUSH(reading->processes);
    process->name = take_text(object, "name");
    process->is_forked = json_is_true(json_object_get(object, "forked"));
    process->is_reader = json_is_true(json_object_get(object, "reader"));
    const json_t *areas = json_object_get(object, "areas");
    const json_t *runs = json_object_get(object, "runs");
    ARRAY_EXTEND(process->areas, json_array_size(areas) / ROW_LENGTH);
    ARRAY_EXTEND(process->runs, json_array_size(runs) / ROW_LENGTH);
    bool is_sound = take_fields(object, process, PROCESS) &&
                    take_rows(areas, process->areas.items, process->areas.count) &&
                    take_rows(runs, process->runs.items, process->runs.count);
    for (size_t index = 0; index < process->areas.count; index++) {
        const struct area *area = &process->areas.items[index];
        is_sound &= area->kind < AREA_KIND_COUNT &&
                    (area->kind != AREA_STATIC || area->file < reading->files.count);
    }
    return is_sound;
}

static bool take_reading(const json_t *object, struct reading *reading)
{
    bool is_sound =
        take_fields(object, reading, READING) &&
        take_fields(json_object_get(object, "container"), &reading->container, CONTAINER);
    reading->settings = take_text(object, "settings");
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(object, "files"), index, item) {
        struct file_reading *file = ARRAY_PUSH(reading->files);
        file->path = take_text(item, "path");
        is_sound = is_sound && take_fields(item, file, FILES);
    }
    json_array_foreach (json_object_get(object, "devices"), index, item) {
        struct device_reading *device = ARRAY_PUSH(reading->devices);
        char *bus = take_text(item, "bus");
        device->bus = device_bus_of(bus);
        free(bus);
        is_sound = is_sound && index < MOST_DEVICES && take_fields(item, device, DEVICES);
    }
    json_array_foreach (json_object_get(object, "processes"), index, item)
        is_sound = is_sound && index < MOST_PROCESSES && take_process(item, reading);
    return is_sound;
}

struct source {
    gzFile file;
    uint64_t cost;
};

/* A small file can unpack to a great deal. */
static size_t read_text(void *buffer, size_t size, void *context)
{
    struct source *source = context;
    size_t length = gzfread(buffer, 1, size, source->file);
    source->cost += parsing_cost(buffer, length);
    return source->cost <= MOST_PARSING_COST ? length : 0;
}

/* Returns NULL, or what is wrong with the file. */
static const char *load(struct readings *readings, const char *path)
{
    int descriptor = open_regular(path, O_RDONLY);
    /* A recording that is still going thins its readings. */
    if (descriptor < 0)
        return errno == ENOENT ? NULL : strerror(errno);
    gzFile file = gzdopen(descriptor, "r");
    if (file == NULL)
        out_of_memory();
    json_t *object = json_load_callback(read_text, &(struct source){file, 0}, 0, NULL);
    gzclose(file);
    json_int_t version = json_integer_value(json_object_get(object, "version"));
    struct reading reading = {0};
    bool is_sound = version == VERSION && take_reading(object, &reading);
    json_decref(object);
    if (is_sound) {
        *ARRAY_PUSH(readings->all) = reading;
        return NULL;
    }
    reading_free(&reading);
    return version > VERSION ? "it is from a later release of tarn" : "it is damaged";
}

static int by_time(const void *a, const void *b)
{
    uint64_t first = ((const struct reading *)a)->time;
    uint64_t second = ((const struct reading *)b)->time;
    return (first > second) - (first < second);
}

void readings_load(struct readings *readings, char *const *operands)
{
    bool has_warned = false;
    for (; *operands != NULL; operands++) {
        char *name = must_format("%s/" READINGS_FOLDER, *operands);
        DIR *folder = opendir(name);
        for (struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
            char *path = must_format("%s/%s", name, entry->d_name);
            const char *fault = ends_with(path, READING_SUFFIX) ? load(readings, path) : NULL;
            if (fault != NULL && !has_warned)
                log_line("skipped %s: %s", path, fault);
            has_warned |= fault != NULL;
            free(path);
        }
        if (folder != NULL)
            closedir(folder);
        free(name);
    }
    ARRAY_SORT(readings->all, by_time);
}
