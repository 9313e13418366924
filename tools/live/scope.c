#include "live/scope.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/fields.h"
#include "live/nvml.h"
#include "live/page_cache.h"
#include "live/safetensors.h"
#include "live/smaps.h"
#include "util/files.h"
#include "util/words.h"

/* What an init process and a few shells can hold, and with the files that they have read. */
#define MOST_OTHER_ANONYMOUS (16 * MIB)
#define MOST_OTHER_CHARGE (64 * MIB)

#define FORKED_WITHOUT_EXEC 0x40 /* PF_FORKNOEXEC */
#define SHARED_FOLDER "/dev/shm"

#define LONGEST_SETTING 64
#define KEPT_SETTINGS                                                \
    "MALLOC_ARENA_MAX=* MKL_DISABLE_FAST_MM=* LRU_CACHE_CAPACITY=* " \
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY=* TF_ONEDNN_USE_SYSTEM_ALLOCATOR=* TARN_DECAY=*"

/* ---- The container ---- */

static uint64_t read_number(const struct scope *scope, const char *first, const char *second)
{
    struct contents contents;
    return field_of(read_in(scope->cgroup, scope->is_version_2 ? second : first, &contents), 0);
}

static uint64_t read_charge(const struct scope *scope)
{
    return scope->is_container ? read_number(scope, "memory.usage_in_bytes", "memory.current") : 0;
}

static struct container_reading read_container(const struct scope *scope)
{
    struct container_reading of = {.total = read_charge(scope)};
    if (of.total == 0)
        return of;
    bool is_2 = scope->is_version_2;
    struct contents contents;
    struct slice stat = read_in(scope->cgroup, "memory.stat", &contents);
    of.limit = scope->limit;
    of.peak = read_number(scope, "memory.max_usage_in_bytes", "memory.peak");
    of.anonymous = value_of(stat, is_2 ? "anon" : "total_rss");
    of.cache = value_of(stat, is_2 ? "file" : "total_cache");
    of.mapped = value_of(stat, is_2 ? "file_mapped" : "total_mapped_file");
    of.shared_memory = value_of(stat, is_2 ? "shmem" : "total_shmem");
    of.sockets = value_of(stat, "sock");
    /* Version 2 has the sum only from Linux 5.18. */
    of.kernel = !is_2 ? read_number(scope, "memory.kmem.usage_in_bytes", NULL)
                      : max_size(value_of(stat, "kernel"),
                                 value_of(stat, "slab") + value_of(stat, "pagetables") +
                                     value_of(stat, "kernel_stack") + value_of(stat, "percpu"));
    return of;
}

struct scope scope_open(void)
{
    struct cgroup *cgroup = must_alloc(1, sizeof *cgroup);
    cgroup->root = "";
    struct cgroup_room room = cgroup_read(cgroup, 0);
    struct scope scope = {.root = must_format("%s", ""),
                          .is_limited = room.limit != SIZE_MAX,
                          .limit = room.kill_limit != SIZE_MAX ? room.kill_limit : 0,
                          .start = time(NULL),
                          .parent = (uint64_t)getpid()};
    if (cgroup_find(cgroup)) {
        cgroup_rise_to_charged(cgroup);
        scope.cgroup = must_format("%s", cgroup->path);
        scope.is_container = true;
        scope.is_version_2 = cgroup->version_2;
    }
    free(cgroup);
    struct container_reading now = read_container(&scope);
    scope.is_container = now.anonymous != 0 && now.anonymous <= MOST_OTHER_ANONYMOUS &&
                         (scope.is_limited || now.total <= MOST_OTHER_CHARGE);
    return scope;
}

bool scope_is_near_limit(const struct scope *scope, uint64_t more)
{
    struct scope group = *scope;
    group.is_container = scope->cgroup != NULL && scope->limit != 0;
    if (!group.is_container || read_charge(&group) + more < scope->limit)
        return false;
    struct container_reading now = read_container(&group);
    return excess(now.total, excess(now.cache, now.shared_memory)) + more >= scope->limit;
}

uint64_t scope_count_kills(const struct scope *scope)
{
    struct contents contents;
    const char *name = scope->is_version_2 ? "memory.events" : "memory.oom_control";
    return scope->cgroup != NULL ? value_of(read_in(scope->cgroup, name, &contents), "oom_kill")
                                 : 0;
}

void scope_close(struct scope *scope)
{
    free(scope->cgroup);
    free(scope->root);
    free(scope->members.items);
    intern_clear(&scope->opened);
}

/* ---- Its processes ---- */

struct status {
    struct slice name;
    uint64_t pid, parent, flags, faults, ticks;
};

/* The pid is 0 if there is no such process. */
static struct status read_status(uint64_t pid, struct contents *contents)
{
    struct slice text = read_of(pid, "stat", contents);
    const char *open = memchr(text.data, '(', text.length);
    const char *close = memrchr(text.data, ')', text.length);
    if (open == NULL || close == NULL || close < open)
        return (struct status){0};
    struct slice fields = {close, text.length - (size_t)(close - text.data)};
    return (struct status){{open + 1, (size_t)(close - open - 1)},
                           pid,
                           field_of(fields, 2),
                           field_of(fields, 7),
                           field_of(fields, 8),
                           field_of(fields, 20)};
}

static void list_container(struct scope *scope)
{
    scope->members.count = 0;
    FTS *tree = fts_open((char *[]){scope->cgroup, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
    for (FTSENT *entry; tree != NULL && (entry = fts_read(tree)) != NULL;) {
        int list = strcmp(entry->fts_name, "cgroup.procs") == 0
                       ? open_regular(entry->fts_path, O_RDONLY)
                       : -1;
        FILE *file = list >= 0 ? fdopen(list, "r") : NULL;
        /* A process that this pid namespace does not show reads as 0. */
        for (char line[32]; file != NULL && fgets(line, sizeof line, file) != NULL;)
            *ARRAY_PUSH(scope->members) = (struct member){strtoull(line, NULL, 10), 0};
        if (file != NULL)
            fclose(file);
    }
    if (tree != NULL)
        fts_close(tree);
}

/* `ticks` is 0 for any start. */
static bool is_among(const struct member *members, size_t count, uint64_t pid, uint64_t ticks)
{
    for (size_t index = 0; index < count; index++)
        if (members[index].pid == pid && (ticks == 0 || members[index].ticks == ticks))
            return true;
    return false;
}

/* A member stays one when its parent ends. */
static void list_descendants(struct scope *scope)
{
    ARRAY(struct status) all = {0};
    DIR *folder = opendir("/proc");
    for (struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        struct contents contents;
        uint64_t pid;
        if (parse_count(slice_of(entry->d_name), &pid))
            *ARRAY_PUSH(all) = read_status(pid, &contents);
    }
    if (folder != NULL)
        closedir(folder);

    __typeof__(scope->members) old = scope->members;
    scope->members = (__typeof__(old)){0};
    for (size_t known = SIZE_MAX; known != scope->members.count;) {
        known = scope->members.count;
        for (struct status *one = all.items; one != all.items + all.count; one++) {
            if (one->pid != 0 &&
                ((scope->parent != 0 && one->parent == scope->parent) ||
                 is_among(scope->members.items, scope->members.count, one->parent, 0) ||
                 is_among(old.items, old.count, one->pid, one->ticks))) {
                *ARRAY_PUSH(scope->members) = (struct member){one->pid, one->ticks};
                one->pid = 0;
            }
        }
    }
    free(old.items);
    free(all.items);
}

/* That of --share has a worker's very memory, and at first the name of the thread that made it. */
static bool is_tracer(uint64_t pid)
{
    struct contents contents;
    struct slice name = read_of(pid, "comm", &contents);
    return slice_is(name, "tarn-tracer\n") || slice_is(name, "tarn-decay\n");
}

void scope_refresh(struct scope *scope)
{
    if (scope->is_container)
        list_container(scope);
    else
        list_descendants(scope);
    size_t count = 0;
    for (size_t index = 0; index < scope->members.count; index++)
        if (!is_tracer(scope->members.items[index].pid))
            scope->members.items[count++] = scope->members.items[index];
    scope->members.count = count;
}

struct glance scope_glance(const struct scope *scope)
{
    struct glance glance = {.charge = read_charge(scope)};
    for (size_t index = 0; index < scope->members.count; index++) {
        struct contents contents;
        struct slice fields = read_of(scope->members.items[index].pid, "statm", &contents);
        glance.resident += field_of(fields, 1) * (uint64_t)getpagesize();
        glance.of_files += field_of(fields, 2) * (uint64_t)getpagesize();
        struct status status = scope->is_container
                                   ? (struct status){0}
                                   : read_status(scope->members.items[index].pid, &contents);
        if ((status.flags & FORKED_WITHOUT_EXEC) != 0)
            glance.faulted += status.faults * (uint64_t)getpagesize();
    }
    return glance;
}

/* ---- Readings ---- */

/* The kernel counts a start from the boot, with the time that the machine was suspended. */
static uint64_t monotonic_time_of(uint64_t ticks)
{
    struct timespec boot;
    clock_gettime(CLOCK_BOOTTIME, &boot);
    uint64_t age = excess((uint64_t)boot.tv_sec * NS_PER_SECOND + (uint64_t)boot.tv_nsec,
                          ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
    return excess(clock_now(), age);
}

/* An environment holds secrets, so only these variables are kept, and only with short values. */
static void read_settings(struct reading *reading, uint64_t pid)
{
    char *path = must_format("/proc/%lu/environ", pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (file == NULL)
        return;
    char *entry = NULL;
    for (size_t room = 0; getdelim(&entry, &room, '\0', file) > 0;) {
        if (strlen(entry) > LONGEST_SETTING || !patterns_match(KEPT_SETTINGS, entry))
            continue;
        char *before = reading->settings;
        char *word = must_format("%s ", entry);
        if (before == NULL || strstr(before, word) == NULL) {
            reading->settings = must_format("%s%s", before != NULL ? before : "", word);
            free(before);
        }
        free(word);
    }
    free(entry);
    fclose(file);
}

static void read_process(struct reading *reading, uint64_t pid)
{
    struct contents contents[2];
    struct status status = read_status(pid, &contents[0]);
    struct slice sizes = read_of(pid, "status", &contents[1]);
    read_settings(reading, pid);
    if (status.pid != 0)
        smaps_read(reading, (struct process_reading){
                                .name = must_copy(status.name.data, status.name.length),
                                .pid = pid,
                                .parent = status.parent,
                                .started = monotonic_time_of(status.ticks),
                                .peak_resident = value_of(sizes, "vmhwm"),
                                .page_tables = value_of(sizes, "vmpte"),
                                .is_forked = (status.flags & FORKED_WITHOUT_EXEC) != 0,
                                .is_reader = pid == (uint64_t)getpid(),
                            });
}

/* The folder may be the host's, so files that are older than the scope are left out. */
static void read_shared_files(struct reading *reading, const char *root, time_t since)
{
    char *name = must_format("%s" SHARED_FOLDER, root);
    DIR *folder = opendir(name);
    free(name);
    for (struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode) || status.st_ctime < since - 1 ||
            (uint64_t)status.st_blocks * 512 < MIB)
            continue;
        char *path = must_format(SHARED_FOLDER "/%s", entry->d_name);
        size_t place = reading_add_file(reading, path);
        reading->files.items[place].kind = FILE_SHARED_MEMORY;
        reading->files.items[place].stored = (uint64_t)status.st_blocks * 512;
        free(path);
    }
    if (folder != NULL)
        closedir(folder);
}

struct reading scope_read(struct scope *scope)
{
    struct reading reading = {.time = clock_now()};
    for (size_t index = 0; index < scope->members.count; index++) {
        if (scope->is_container)
            page_cache_note_open_files(&scope->opened, scope->members.items[index].pid);
        read_process(&reading, scope->members.items[index].pid);
    }
    reading.container = read_container(scope);
    reading.end_time = clock_now();
    return reading;
}

void scope_complete(const struct scope *scope, struct reading *reading)
{
    const struct container_reading *container = &reading->container;
    nvml_measure(reading);
    if (container->shared_memory != 0)
        read_shared_files(reading, scope->root, scope->start);
    if (excess(container->cache, container->mapped) > container->total / 100)
        page_cache_measure(reading, scope->root, &scope->opened);
    safetensors_measure(reading, scope->root);
}

/* ---- Of processes that run already ---- */

bool scope_fills_container(const struct scope *scope)
{
    struct scope whole = {.cgroup = scope->cgroup};
    if (scope->cgroup != NULL)
        list_container(&whole);
    bool is_filled = whole.members.count != 0;
    for (size_t index = 0; is_filled && index < whole.members.count; index++) {
        struct contents contents;
        uint64_t pid = whole.members.items[index].pid;
        is_filled = is_among(scope->members.items, scope->members.count, pid, 0) ||
                    slice_is(read_of(pid, "comm", &contents), "tarn\n") ||
                    slice_is(read_of(pid, "comm", &contents), "tarn-store\n");
    }
    /* The descendants of a host's shell may be in containers of their own. */
    for (size_t index = 0; is_filled && index < scope->members.count; index++)
        is_filled =
            is_among(whole.members.items, whole.members.count, scope->members.items[index].pid, 0);
    free(whole.members.items);
    return is_filled;
}

void scope_widen(struct scope *scope)
{
    if (scope->cgroup == NULL)
        return;
    scope->is_container = true;
    scope_refresh(scope);
}

struct scope scope_open_at(const uint64_t *pids, size_t count, const struct cgroup_state *cgroup)
{
    struct scope scope = {
        .cgroup = cgroup->folder != NULL ? must_format("%s", cgroup->folder) : NULL,
        .root = shares_namespace(pids[0], "mnt") ? must_format("%s", "")
                                                 : must_format("/proc/%lu/root", pids[0]),
        .is_version_2 = cgroup->is_version_2,
        .is_limited = cgroup->limit != 0,
        .limit = cgroup->kill_limit,
        .start = time(NULL)};
    for (size_t index = 0; index < count; index++) {
        struct contents contents;
        uint64_t ticks = read_status(pids[index], &contents).ticks;
        *ARRAY_PUSH(scope.members) = (struct member){pids[index], ticks};
        time_t age = (time_t)((clock_now() - monotonic_time_of(ticks)) / NS_PER_SECOND);
        scope.start = time(NULL) - age < scope.start ? time(NULL) - age : scope.start;
    }
    scope_refresh(&scope);
    return scope;
}
