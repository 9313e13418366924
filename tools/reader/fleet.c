#include "reader/fleet.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/parse.h"
#include "live/reading_file.h"
#include "util/files.h"
#include "util/intern.h"
#include "util/log.h"

#define CLOCK_STEP (5 * NS_PER_SECOND)

struct file {
    char *path;
    size_t place; /* in the order of reading, which a member keeps */
    uint64_t pid, parent_pid, wall_clock, began;
    uint64_t container; /* 0 if the file does not say */
};

struct folder {
    char *path;
    bool is_named;          /* and not only files in it */
    ARRAY(uint64_t) chosen; /* the numbers after "#", and 0 where it is named whole */
    ARRAY(struct file) files;
};

struct search {
    struct intern inodes;
    ARRAY(struct folder) folders;
};

/* A folder may go by several paths. */
static struct folder *folder_at(struct search *search, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    uint64_t inode[] = {status.st_dev, status.st_ino};
    size_t number = intern_add(&search->inodes, inode, sizeof inode);
    struct folder *folder = ARRAY_AT(search->folders, number);
    if (folder->path == NULL) {
        size_t length = strlen(path);
        folder->path = must_copy(path, length - (length > 1 && path[length - 1] == '/'));
    }
    return folder;
}

/* Returns a copy of the operand without its number. */
static char *take_operand(struct search *search, const char *operand)
{
    struct stat status;
    uint64_t number = 0;
    const char *mark = strrchr(operand, '#');
    bool is_member = mark != NULL && lstat(operand, &status) != 0 &&
                     parse_count(slice_of(mark + 1), &number) && number != 0;
    char *path = must_copy(operand, is_member ? (size_t)(mark - operand) : strlen(operand));
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        struct folder *folder = folder_at(search, path);
        folder->is_named = true;
        *ARRAY_PUSH(folder->chosen) = is_member ? number : 0;
    }
    return path;
}

static bool take_file(struct event_source *source, void *search)
{
    const struct event *start = source->next(source);
    source->damage = NULL; /* The pass that reads it all tells of that. */
    char *path = path_folder(source->name);
    struct folder *folder = folder_at(search, path);
    free(path);
    struct file file = {must_format("%s", source->name),
                        folder->files.count,
                        source->header.pid,
                        source->header.parent_pid,
                        source->header.wall_clock,
                        source->header.monotonic_clock,
                        start != NULL ? start->record.start.container : 0};
    *ARRAY_PUSH(folder->files) = file;
    return true;
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const struct file *)a)->wall_clock;
    uint64_t second = ((const struct file *)b)->wall_clock;
    return (first > second) - (first < second);
}

static int by_place(const void *a, const void *b)
{
    return ((const struct file *)a)->place < ((const struct file *)b)->place ? -1 : 1;
}

/* The containers' numbers, in the order of the files. */
static struct intern containers_in(const struct folder *folder)
{
    struct intern containers = {0};
    for (size_t index = 0; index < folder->files.count; index++)
        intern_add(&containers, &folder->files.items[index].container, sizeof(uint64_t));
    return containers;
}

/* A file that was cut before it could say goes with its neighbour in time. */
static void fill_unknown(struct folder *folder)
{
    struct file *files = folder->files.items;
    for (size_t index = 1; index < folder->files.count; index++)
        if (files[index].container == 0)
            files[index].container = files[index - 1].container;
    for (size_t index = folder->files.count; index-- > 1;)
        if (files[index - 1].container == 0)
            files[index - 1].container = files[index].container;
}

static bool began_in_life(const struct file *file, const struct process_reading *process)
{
    return file->began <= process->time && file->began + START_PRECISION >= process->started;
}

/* After a reboot, pids and monotonic times come again, but at another time of day. */
static bool is_of_one_boot(const struct file *one, const struct file *other)
{
    return distance(one->wall_clock - one->began, other->wall_clock - other->began) < CLOCK_STEP;
}

/* Of the files of the reading's processes, that which began soonest after its process; or NULL. */
static const struct file *surest_file(const struct folder *folder, const struct reading *reading)
{
    const struct file *best = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t index = 0; index < folder->files.count; index++) {
        const struct file *file = &folder->files.items[index];
        const struct process_reading *process = reading_find(reading, file->pid);
        if (process != NULL && began_in_life(file, process) &&
            distance(file->began, process->started) < least) {
            best = file;
            least = distance(file->began, process->started);
        }
    }
    return best;
}

static bool is_covered(const struct file *file, const struct reading *reading)
{
    const struct process_reading *own = reading_find(reading, file->pid);
    const struct process_reading *parent = reading_find(reading, file->parent_pid);
    return (own != NULL && began_in_life(file, own)) ||
           (parent != NULL && began_in_life(file, parent));
}

/* A program may put its children into cgroups of their own. They are still one run with one
 * account, so the containers that a reading covers become one. */
static void join_covered(struct folder *folder, const struct reading *reading)
{
    const struct file *surest = surest_file(folder, reading);
    struct file *files = folder->files.items;
    for (size_t index = 0; surest != NULL && index < folder->files.count; index++) {
        uint64_t other = files[index].container;
        if (other == surest->container || !is_covered(&files[index], reading) ||
            !is_of_one_boot(&files[index], surest))
            continue;
        for (size_t place = 0; place < folder->files.count; place++)
            if (files[place].container == other)
                files[place].container = surest->container;
    }
}

/* A reading of no recorded process, such as the last of a run, goes with the one before. */
static void deal_readings(const struct folder *folder, const struct readings *readings,
                          const struct intern *containers, struct fleet_member *members)
{
    uint64_t container = 0;
    for (size_t index = 0; index < readings->all.count; index++) {
        const struct file *file = surest_file(folder, &readings->all.items[index]);
        container = file != NULL ? file->container : container;
        uint32_t number = intern_find(containers, &container, sizeof container);
        if (number != INTERN_ABSENT)
            *ARRAY_PUSH(members[number].reading_times) = readings->all.items[index].time;
    }
}

static void member_free(struct fleet_member *member)
{
    for (size_t index = 0; index < member->files.count; index++)
        free(member->files.items[index]);
    free(member->files.items);
    free(member->reading_times.items);
    free(member->readings_folder);
    free(member->name);
}

static bool is_chosen(const struct folder *folder, uint64_t number)
{
    for (size_t index = 0; index < folder->chosen.count; index++)
        if (folder->chosen.items[index] == 0 || folder->chosen.items[index] == number)
            return true;
    return !folder->is_named;
}

static bool holds_chosen(const struct folder *folder, size_t count)
{
    for (size_t index = 0; index < folder->chosen.count; index++) {
        if (folder->chosen.items[index] > count) {
            log_line("%s has no container #%lu (it holds %zu)", folder->path,
                     folder->chosen.items[index], count);
            return false;
        }
    }
    return true;
}

static bool add_members(struct fleet *fleet, struct folder *folder)
{
    ARRAY_SORT(folder->files, by_start);
    fill_unknown(folder);
    struct readings readings = {0};
    struct intern containers = containers_in(folder);
    if (folder->is_named && intern_count(&containers) > 1)
        readings_load(&readings, (char *[]){folder->path, NULL});
    for (size_t index = 0; index < readings.all.count; index++)
        join_covered(folder, &readings.all.items[index]);
    intern_clear(&containers);
    containers = containers_in(folder);
    size_t count = intern_count(&containers);
    struct fleet_member *members = must_alloc(count, sizeof *members);
    deal_readings(folder, &readings, &containers, members);
    readings_free(&readings);

    ARRAY_SORT(folder->files, by_place);
    for (size_t index = 0; index < folder->files.count; index++) {
        const struct file *file = &folder->files.items[index];
        struct fleet_member *member =
            &members[intern_find(&containers, &file->container, sizeof file->container)];
        member->start =
            member->files.count == 0 ? file->wall_clock : min_size(member->start, file->wall_clock);
        *ARRAY_PUSH(member->files) = must_format("%s", file->path);
    }
    for (size_t index = 0; index < count; index++) {
        struct fleet_member *member = &members[index];
        *ARRAY_PUSH(member->files) = NULL;
        member->files.count--;
        member->shares_folder = count > 1;
        member->name = count > 1 ? must_format("%s#%zu", folder->path, index + 1)
                                 : must_format("%s", folder->path);
        member->readings_folder = folder->is_named ? must_format("%s", folder->path) : NULL;
        if (is_chosen(folder, index + 1))
            *ARRAY_PUSH(fleet->members) = *member;
        else
            member_free(member);
    }
    free(members);
    intern_clear(&containers);
    return holds_chosen(folder, count);
}

bool fleet_find(struct fleet *fleet, char *const *operands)
{
    struct search search = {0};
    ARRAY(char *) paths = {0};
    for (; *operands != NULL; operands++)
        *ARRAY_PUSH(paths) = take_operand(&search, *operands);
    *ARRAY_PUSH(paths) = NULL;
    bool found = recordings_visit(paths.items, take_file, &search, &fleet->skipped_files);
    for (size_t index = 0; index < search.folders.count; index++) {
        struct folder *folder = &search.folders.items[index];
        found = found && add_members(fleet, folder);
        for (size_t place = 0; place < folder->files.count; place++)
            free(folder->files.items[place].path);
        free(folder->files.items);
        free(folder->chosen.items);
        free(folder->path);
    }
    for (size_t index = 0; index < paths.count; index++)
        free(paths.items[index]);
    free(paths.items);
    free(search.folders.items);
    intern_clear(&search.inodes);
    return found;
}

void fleet_free(struct fleet *fleet)
{
    for (size_t index = 0; index < fleet->members.count; index++)
        member_free(&fleet->members.items[index]);
    free(fleet->members.items);
}

const struct fleet_member *fleet_latest(const struct fleet *fleet)
{
    const struct fleet_member *latest = fleet->members.items;
    for (size_t index = 1; index < fleet->members.count; index++)
        if (fleet->members.items[index].start >= latest->start)
            latest = &fleet->members.items[index];
    return latest;
}

static bool has_reading(const struct fleet_member *member, uint64_t time)
{
    for (size_t index = 0; index < member->reading_times.count; index++)
        if (member->reading_times.items[index] == time)
            return true;
    return !member->shares_folder;
}

void fleet_load_readings(const struct fleet_member *member, struct readings *readings)
{
    readings_load(readings, (char *[]){member->readings_folder, NULL});
    size_t kept = 0;
    for (size_t index = 0; index < readings->all.count; index++) {
        if (has_reading(member, readings->all.items[index].time))
            readings->all.items[kept++] = readings->all.items[index];
        else
            reading_free(&readings->all.items[index]);
    }
    readings->all.count = kept;
}
