#include "live/history.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/process_list.h"
#include "util/files.h"
#include "util/json.h"
#include "util/log.h"

#define VERSION 1
#define FIRST_PERIOD NS_PER_SECOND
#define LARGEST_FILE MIB

const char *const HISTORY_KEYS[HISTORY_COLUMN_COUNT] = {
    "time",          "processes", "total", "buffers", "small_blocks", "mappings", "stacks",
    "shared_memory", "idle",      "files", "kernel",  "page_cache",   "tarn"};

/* ---- Points ---- */

static enum history_column column_of(const struct area *area, const struct live_workspace *routed)
{
    static const enum history_column COLUMNS[AREA_KIND_COUNT] = {
        [AREA_OTHER] = HISTORY_MAPPINGS, [AREA_HEAP] = HISTORY_SMALL_BLOCKS,
        [AREA_STACK] = HISTORY_STACKS,   [AREA_STATIC] = HISTORY_FILES,
        [AREA_TARN] = HISTORY_TARN,      [AREA_SHARED] = HISTORY_SHARED_MEMORY};
    /* A spare page may lie before the workspace. */
    return area->start + area->size / 2 - routed->base < routed->range ? HISTORY_BUFFERS
                                                                       : COLUMNS[area->kind];
}

static void add_process(uint64_t *of, const struct process_reading *process,
                        const struct process_list *list)
{
    static const struct live_process NONE;
    const struct live_process *own = process_list_find(list, (pid_t)process->pid);
    const struct live_process *parent =
        process->is_forked ? process_list_find(list, (pid_t)process->parent) : NULL;
    const struct live_process *placer = own != NULL ? own : parent != NULL ? parent : &NONE;
    uint64_t before = of[HISTORY_BUFFERS];
    const struct area *area = process->areas.items;
    for (size_t index = 0; index < process->runs.count && process->areas.count != 0; index++) {
        const struct page_run *run = &process->runs.items[index];
        while (area + 1 != process->areas.items + process->areas.count &&
               area->start + area->size <= run->start)
            area++;
        of[process->is_reader ? HISTORY_TARN : column_of(area, &placer->workspace)] +=
            run->exclusive + run->shared;
    }
    const uint64_t *counters = (own != NULL ? own : &NONE)->counters.of;
    uint64_t idle =
        min_size(excess(counters[COUNTER_FOOTPRINT_BYTES], counters[COUNTER_LIVE_BYTES]),
                 of[HISTORY_BUFFERS] - before);
    of[HISTORY_BUFFERS] -= idle;
    of[HISTORY_IDLE] += idle;
    of[HISTORY_PROCESSES] += !process->is_reader;
}

static struct history_point point_of(const struct reading *reading, uint64_t start)
{
    struct history_point point = {
        {[HISTORY_TIME] = reading->time - start, [HISTORY_TOTAL] = reading_total(reading)}};
    uint64_t *of = point.of;
    struct process_list list = {0};
    process_list_read(&list, NULL, 0);
    for (size_t index = 0; index < reading->processes.count; index++)
        add_process(of, &reading->processes.items[index], &list);
    process_list_free(&list);
    const struct container_reading *container = &reading->container;
    for (size_t index = 0; index < reading->files.count; index++) {
        const struct file_reading *file = &reading->files.items[index];
        of[HISTORY_FILES] += file->written;
        if (container->total == 0)
            of[file->kind == FILE_SHARED_MEMORY ? HISTORY_SHARED_MEMORY : HISTORY_FILES] +=
                file->mapped;
    }
    if (container->total != 0) {
        uint64_t of_files = excess(container->cache, container->shared_memory);
        of[HISTORY_SHARED_MEMORY] = container->shared_memory;
        of[HISTORY_FILES] += min_size(container->mapped, of_files);
        of[HISTORY_PAGE_CACHE] = excess(of_files, container->mapped);
        of[HISTORY_KERNEL] = container->kernel + container->sockets;
    }
    return point;
}

/* Appends the point, or keeps the lower of it and the last, if they are of one period. */
static bool place(struct history *history, struct history_point point)
{
    uint64_t period = FIRST_PERIOD << history->doublings;
    struct history_point *last =
        history->points.count != 0 ? &history->points.items[history->points.count - 1] : NULL;
    bool is_new =
        last == NULL || last->of[HISTORY_TIME] / period != point.of[HISTORY_TIME] / period;
    if (is_new)
        *ARRAY_PUSH(history->points) = point;
    else if (history_held(&point) <= history_held(last))
        *last = point;
    return is_new;
}

bool history_add(struct history *history, const struct reading *reading)
{
    bool is_new = place(history, point_of(reading, history->start));
    while (history->points.count > HISTORY_MOST_POINTS) {
        struct history coarser = {history->start, .doublings = history->doublings + 1};
        for (size_t index = 0; index < history->points.count; index++)
            place(&coarser, history->points.items[index]);
        free(history->points.items);
        *history = coarser;
    }
    return is_new;
}

/* ---- The file ---- */

void history_write(const struct history *history, const char *folder)
{
    json_t *points = json_array();
    for (size_t index = 0; index < history->points.count; index++) {
        json_t *point = json_object();
        for (size_t column = 0; column < HISTORY_COLUMN_COUNT; column++)
            set_key(point, HISTORY_KEYS[column],
                    number_value(history->points.items[index].of[column]));
        json_array_append_new(points, point);
    }
    json_t *document = json_pack("{si sI so}", "version", VERSION, "start",
                                 (json_int_t)history->start, "points", points);
    char *path = must_format("%s/" HISTORY_FILE, folder);
    char *draft = must_format("%s.new", path);
    /* Workers of other users may write to the folder, so a link must not be followed. */
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0) {
        FILE *file = fdopen(descriptor, "w");
        bool done = file != NULL && json_dumpf(document, file, JSON_COMPACT) == 0;
        if ((file != NULL ? fclose(file) : close(descriptor)) != 0 || !done ||
            rename(draft, path) != 0)
            unlink(draft);
    }
    json_decref(document);
    free(draft);
    free(path);
}

static bool take_points(struct history *history, const json_t *points)
{
    size_t index;
    const json_t *item;
    json_array_foreach (points, index, item) {
        uint64_t *of = ARRAY_PUSH(history->points)->of;
        for (size_t column = 0; column < HISTORY_COLUMN_COUNT; column++) {
            of[column] = (uint64_t)json_integer_value(json_object_get(item, HISTORY_KEYS[column]));
            if (of[column] > (column == HISTORY_TIME ? (uint64_t)INT64_MAX : SIZE_CEILING))
                return false;
        }
        if (index != 0 && of[HISTORY_TIME] <= history->points.items[index - 1].of[HISTORY_TIME])
            return false;
    }
    return json_is_array(points);
}

void history_load(struct history *history, const char *folder)
{
    char *path = must_format("%s/" HISTORY_FILE, folder);
    int file = open_regular(path, O_RDONLY);
    struct stat status;
    json_t *document =
        file >= 0 && fstat(file, &status) == 0 && status.st_size <= (off_t)LARGEST_FILE
            ? json_loadfd(file, 0, NULL)
            : NULL;
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    history->start = (uint64_t)json_integer_value(json_object_get(document, "start"));
    if (file >= 0 &&
        (version != VERSION || !take_points(history, json_object_get(document, "points")))) {
        log_line("skipped %s: %s", path,
                 version > VERSION ? "it is from a later release of tarn" : "it is damaged");
        history->points.count = 0;
    }
    if (file >= 0)
        close(file);
    json_decref(document);
    free(path);
}
