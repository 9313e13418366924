#include "passes/symbols/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "passes/symbols/search.h"
#include "util/atomic_file.h"
#include "util/escape.h"
#include "util/files.h"
#include "util/json.h"
#include "util/log.h"

#define FORMAT_NAME "tarn names"
#define MAX_FRAMES 256 /* of one location */

/* ---- Reading ---- */

static bool is_text_or_null(const json_t *value)
{
    return value == NULL || json_is_null(value) || json_is_string(value);
}

static bool is_frame(const json_t *frame)
{
    const json_t *line = json_object_get(frame, "line");
    return json_is_object(frame) && is_text_or_null(json_object_get(frame, "function")) &&
           is_text_or_null(json_object_get(frame, "name")) &&
           is_text_or_null(json_object_get(frame, "file")) &&
           (line == NULL || (json_is_integer(line) && json_integer_value(line) >= 0 &&
                             json_integer_value(line) <= UINT32_MAX));
}

static bool is_location(const json_t *frames)
{
    size_t count = json_array_size(frames);
    for (size_t index = 0; index < count; index++)
        if (!is_frame(json_array_get(frames, index)))
            return false;
    return count != 0 && count <= MAX_FRAMES;
}

static bool is_module(const json_t *module)
{
    json_t *locations = json_object_get(module, "locations");
    for (void *at = json_object_iter(locations); at; at = json_object_iter_next(locations, at))
        if (!is_location(json_object_iter_value(at)))
            return false;
    return json_is_object(locations) && json_is_string(json_object_get(module, "path")) &&
           json_is_string(json_object_get(module, "build_id"));
}

static enum stored_result judge(const json_t *document, char **problem)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (format == NULL || strcmp(format, FORMAT_NAME) != 0 || version < 1) {
        *problem = must_format("not a file of tarn's names");
        return STORED_DAMAGED;
    }
    if (version > NAMES_VERSION) {
        *problem = must_format("written by a newer tarn (version %lld; this one reads up to %d)",
                               version, NAMES_VERSION);
        return STORED_NEWER;
    }
    const json_t *modules = json_object_get(document, "modules");
    size_t sound = 0;
    while (is_module(json_array_get(modules, sound)))
        sound++;
    if (json_is_array(modules) && sound == json_array_size(modules))
        return STORED_READ;
    *problem = must_format("damaged in module %zu", sound + 1);
    return STORED_DAMAGED;
}

/* Names are matched by path and build id, so those of another build are never used. */
static const json_t *locations_of(const json_t *document, const struct module *module)
{
    const json_t *modules = json_object_get(document, "modules");
    const json_t *found = NULL;
    char *path = escape_invalid(module->path);
    char *id = module_build_id_text(module);
    for (size_t index = 0; found == NULL && index < json_array_size(modules); index++) {
        const json_t *entry = json_array_get(modules, index);
        if (strcmp(json_string_value(json_object_get(entry, "path")), path) == 0 &&
            strcmp(json_string_value(json_object_get(entry, "build_id")), id) == 0)
            found = json_object_get(entry, "locations");
    }
    free(id);
    free(path);
    return found;
}

static const char *text_of(const json_t *frame, const char *key, struct intern *strings)
{
    const char *text = json_string_value(json_object_get(frame, key));
    return text != NULL ? intern_string(strings, text) : NULL;
}

static struct frame frame_of(const json_t *frame, struct intern *strings)
{
    return (struct frame){
        .function = text_of(frame, "function", strings),
        .name = text_of(frame, "name", strings),
        .file = text_of(frame, "file", strings),
        .line = (unsigned)json_integer_value(json_object_get(frame, "line")),
        .inlined = json_is_true(json_object_get(frame, "inlined")),
    };
}

static int detail(const struct frame *frame)
{
    return (frame->function != NULL) + 2 * (frame->line != 0);
}

static void restore(struct location *location, const json_t *frames, struct intern *strings)
{
    /* Without a build id nothing shows that today's file is the recorded one. */
    struct frame first = frame_of(json_array_get(frames, 0), strings);
    if (location->frames.count != 0 && location->module->build_id_size != 0 &&
        detail(location->frames.items) > detail(&first))
        return;
    location->frames.count = 0;
    for (size_t index = 0; index < json_array_size(frames); index++)
        *ARRAY_PUSH(location->frames) = frame_of(json_array_get(frames, index), strings);
}

struct offset_key {
    char text[sizeof "0x" + 16];
};

static struct offset_key key_of(const struct location *location)
{
    struct offset_key key;
    snprintf(key.text, sizeof key.text, "0x%lx", location->address);
    return key;
}

static void restore_all(struct sites *sites, const json_t *document)
{
    for (size_t number = 0; number < sites->modules.count; number++) {
        struct module *module = sites->modules.items[number];
        const json_t *locations = locations_of(document, module);
        bool whole = locations != NULL;
        for (size_t index = 0; locations != NULL && index < sites->locations.count; index++) {
            struct location *location = &sites->locations.items[index];
            if (location->module != module)
                continue;
            const json_t *frames = json_object_get(locations, key_of(location).text);
            if (frames != NULL)
                restore(location, frames, &sites->strings);
            whole &= location->frames.count != 0;
        }
        if (whole)
            module->problem = NULL;
    }
}

static enum stored_result read_file(struct sites *sites, const char *path, char **problem)
{
    int fd = open_regular(path, O_RDONLY);
    if (fd < 0 && errno == ENOENT)
        return STORED_ABSENT;
    if (fd < 0) {
        *problem = must_format("%s", errno == EINVAL ? "not a regular file" : strerror(errno));
        return STORED_DAMAGED;
    }
    FILE *in = fdopen(fd, "r");
    if (in == NULL)
        out_of_memory();
    json_error_t error;
    json_t *document = json_loadf(in, 0, &error);
    fclose(in);
    if (document == NULL) {
        *problem = must_format("cut or damaged at byte %d", error.position);
        return STORED_DAMAGED;
    }
    enum stored_result result = judge(document, problem);
    if (result == STORED_READ)
        restore_all(sites, document);
    json_decref(document);
    return result;
}

enum stored_result stored_names_read(struct sites *sites, const char *folder, char **problem)
{
    char *path = must_format("%s/" NAMES_FILE, folder);
    *problem = NULL;
    enum stored_result result = read_file(sites, path, problem);
    free(path);
    return result;
}

void stored_names_load(struct model *model)
{
    struct intern seen = {0};
    for (size_t index = 0; index < model->processes.count; index++) {
        char *folder = path_folder(model->processes.items[index].file);
        char *problem = NULL;
        size_t before = intern_count(&seen);
        if (intern_add(&seen, folder, strlen(folder)) == before)
            stored_names_read(&model->sites, folder, &problem);
        if (problem != NULL)
            log_line("%s/" NAMES_FILE ": %s; names come from this machine's files instead", folder,
                     problem);
        free(problem);
        free(folder);
    }
    intern_clear(&seen);
}

/* ---- Writing ---- */

static json_t *frames_value(const struct location *location)
{
    json_t *frames = json_array();
    for (size_t index = 0; index < location->frames.count; index++) {
        const struct frame *frame = &location->frames.items[index];
        json_t *object = json_object();
        if (frame->function != NULL)
            set_key(object, "function", string_value(frame->function));
        if (frame->name != NULL)
            set_key(object, "name", string_value(frame->name));
        if (frame->file != NULL)
            set_key(object, "file", string_value(frame->file));
        if (frame->line != 0)
            set_key(object, "line", number_value(frame->line));
        if (frame->inlined)
            set_key(object, "inlined", json_true());
        json_array_append_new(frames, object);
    }
    return frames;
}

static json_t *document_value(const struct sites *sites)
{
    json_t *modules = json_array();
    for (size_t number = 0; number < sites->modules.count; number++) {
        const struct module *module = sites->modules.items[number];
        json_t *locations = json_object();
        for (size_t index = 0; index < sites->locations.count; index++) {
            const struct location *location = &sites->locations.items[index];
            if (location->module == module && location->frames.count != 0)
                set_key(locations, key_of(location).text, frames_value(location));
        }
        char *id = module_build_id_text(module);
        json_t *object = json_object();
        set_key(object, "path", string_value(module->path));
        set_key(object, "build_id", string_value(id));
        set_key(object, "locations", locations);
        json_array_append_new(modules, object);
        free(id);
    }
    json_t *document = json_object();
    set_key(document, "format", string_value(FORMAT_NAME));
    set_key(document, "version", number_value(NAMES_VERSION));
    set_key(document, "modules", modules);
    return document;
}

/* Sets errno on failure. */
static bool write_document(const struct sites *sites, const char *path, const char *folder)
{
    FILE *out = atomic_file_open(path);
    if (out == NULL)
        return false;
    /* Root, resolving a container's recording, must not lock its owner out of the names. */
    struct stat status;
    if (geteuid() == 0 && stat(folder, &status) == 0 &&
        fchown(fileno(out), status.st_uid, status.st_gid) != 0)
        errno = 0;
    print_value(document_value(sites), out);
    return atomic_file_commit();
}

bool stored_names_write(const struct sites *sites, const char *folder)
{
    char *path = must_format("%s/" NAMES_FILE, folder);
    bool done = write_document(sites, path, folder);
    if (!done)
        log_line("cannot write %s: %s", path, strerror(errno));
    free(path);
    return done;
}
