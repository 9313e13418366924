#include "proc/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "proc/files.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT SIZE_CEILING

static bool list_holds(struct slice list, const char *word)
{
    while (list.length != 0) {
        if (slice_is(slice_split(&list, ","), word))
            return true;
    }
    return false;
}

/* mountinfo writes awkward characters as a backslash and three octal digits. */
static void copy_unescaped(struct text text, struct slice from)
{
    for (size_t at = 0; at < from.length; at++) {
        const char *letter = from.data + at;
        if (*letter == '\\' && at + 3 < from.length) {
            text_add(&text, "%c", (letter[1] - '0') * 64 + (letter[2] - '0') * 8 + letter[3] - '0');
            at += 3;
        } else {
            text_add(&text, "%c", *letter);
        }
    }
}

/* Where both are mounted the controller is version 1's, so the search goes on past a version 2. */
static bool visit_mount(struct slice line, void *context)
{
    struct cgroup *cgroup = context;
    struct slice fields[5];
    for (size_t index = 0; index < COUNT_OF(fields); index++)
        fields[index] = slice_split(&line, " ");
    while (line.length != 0 && !slice_is(slice_split(&line, " "), "-"))
        continue;
    struct slice kind = slice_split(&line, " ");
    slice_split(&line, " ");

    bool version_1 = slice_is(kind, "cgroup") && list_holds(line, "memory");
    if (version_1 || (slice_is(kind, "cgroup2") && !cgroup->version_2)) {
        cgroup->version_2 = !version_1;
        copy_unescaped(TEXT_OVER(cgroup->mount_root), fields[3]);
        copy_unescaped(TEXT_OVER(cgroup->mount_point), fields[4]);
    }
    return version_1;
}

/* Leaves the group's folder in `path`. */
static bool visit_membership(struct slice line, void *context)
{
    struct cgroup *cgroup = context;
    slice_split(&line, ":");
    struct slice controllers = slice_split(&line, ":");
    if (cgroup->version_2 ? controllers.length != 0 : !list_holds(controllers, "memory"))
        return false;

    size_t shown = strcmp(cgroup->mount_root, "/") == 0 ? 0 : strlen(cgroup->mount_root);
    bool below_mount = line.length > shown && memcmp(line.data, cgroup->mount_root, shown) == 0 &&
                       line.data[shown] == '/';
    struct text path = TEXT_OVER(cgroup->path);
    text_add(&path, "%s%s", cgroup->root, cgroup->mount_point);
    if (below_mount && line.length > shown + 1)
        text_add(&path, "%.*s", (int)(line.length - shown), line.data + shown);
    return true;
}

static bool find_line(struct cgroup *cgroup, size_t folder_length, const char *name,
                      bool (*visit)(struct slice, void *), void *context)
{
    struct text path = text_over(cgroup->path + folder_length, PATH_MAX - folder_length);
    text_add(&path, "%s/%s", folder_length == 0 ? cgroup->root : "", name);
    return proc_find_line(cgroup->path, cgroup->lines, sizeof cgroup->lines, visit, context);
}

static bool visit_number(struct slice line, void *number)
{
    return parse_count(line, number);
}

static size_t read_number(struct cgroup *cgroup, size_t folder_length, const char *name)
{
    uint64_t number = NO_LIMIT;
    find_line(cgroup, folder_length, name, visit_number, &number);
    return min_size(number, NO_LIMIT);
}

/* From memory.stat. */
struct statistics {
    bool version_2;
    size_t listed; /* as file pages, which takes in pages that MADV_FREE was called on */
    size_t files, shared, mapped;
    size_t slabs; /* version 2: the kernel's caches of names and inodes */
    size_t limit; /* version 1: the lowest of the group and all above it, seen or not */
};

static bool visit_statistic(struct slice line, void *context)
{
    struct statistics *of = context;
    struct slice key = slice_split(&line, " ");
    uint64_t bytes = 0;
    parse_count(line, &bytes);
    if (slice_is(key, of->version_2 ? "inactive_file" : "total_inactive_file") ||
        slice_is(key, of->version_2 ? "active_file" : "total_active_file"))
        of->listed += bytes;
    else if (slice_is(key, of->version_2 ? "file" : "total_cache"))
        of->files = bytes;
    else if (slice_is(key, of->version_2 ? "shmem" : "total_shmem"))
        of->shared = bytes;
    else if (slice_is(key, of->version_2 ? "file_mapped" : "total_mapped_file"))
        of->mapped = bytes;
    else if (slice_is(key, "slab_reclaimable"))
        of->slabs = bytes;
    else if (slice_is(key, "hierarchical_memory_limit"))
        of->limit = min_size(bytes, NO_LIMIT);
    return false;
}

static struct statistics read_statistics(struct cgroup *cgroup, size_t length)
{
    struct statistics of = {.version_2 = cgroup->version_2, .files = SIZE_MAX, .limit = NO_LIMIT};
    find_line(cgroup, length, "memory.stat", visit_statistic, &of);
    return of;
}

static void read_group(struct cgroup *cgroup, size_t length, bool is_top, size_t wanted,
                       struct cgroup_room *room)
{
    bool version_2 = cgroup->version_2;
    size_t limit = read_number(cgroup, length, version_2 ? "memory.max" : "memory.limit_in_bytes");
    /* The top that a container sees may lie below a limit. The true root has this file. */
    if (is_top && !version_2 && read_number(cgroup, length, "cgroup.sane_behavior") != 0)
        limit = min_size(limit, read_statistics(cgroup, length).limit);
    if (limit != NO_LIMIT)
        room->kill_limit = min_size(room->kill_limit, limit);
    if (version_2)
        limit = min_size(limit, read_number(cgroup, length, "memory.high"));
    if (limit == NO_LIMIT)
        return;
    room->limit = min_size(room->limit, limit);
    size_t used =
        read_number(cgroup, length, version_2 ? "memory.current" : "memory.usage_in_bytes");
    if (used == NO_LIMIT)
        return;

    size_t safe = limit - limit / 8;
    size_t slabs = 0;
    if (excess(safe, used) <= wanted) {
        struct statistics of = read_statistics(cgroup, length);
        used = excess(used, excess(min_size(of.listed, excess(of.files, of.shared)), of.mapped));
        slabs = of.slabs;
    }
    room->limited = true;
    /* Some of those slabs may be in use, so idle memory does not count on them. */
    room->headroom = min_size(room->headroom, excess(limit, excess(used, slabs)));
    room->room = min_size(room->room, excess(safe, used));
    room->shortfall = max_size(room->shortfall, excess(used, safe));
}

static bool find_in_proc(struct cgroup *cgroup, const char *chosen, const char *own,
                         bool (*visit)(struct slice, void *))
{
    return chosen != NULL
               ? proc_find_line(chosen, cgroup->lines, sizeof cgroup->lines, visit, cgroup)
               : find_line(cgroup, 0, own, visit, cgroup);
}

bool cgroup_find(struct cgroup *cgroup)
{
    if (!cgroup->searched)
        find_in_proc(cgroup, cgroup->mounts_file, "proc/self/mountinfo", visit_mount);
    cgroup->searched = true;
    return cgroup->mount_point[0] != '\0' &&
           find_in_proc(cgroup, cgroup->groups_file, "proc/self/cgroup", visit_membership);
}

void cgroup_rise_to_charged(struct cgroup *cgroup)
{
    size_t top = strlen(cgroup->root) + strlen(cgroup->mount_point);
    size_t length = strlen(cgroup->path);
    while (cgroup->version_2 && length > top &&
           read_number(cgroup, length, "memory.current") == NO_LIMIT) {
        while (--length > top && cgroup->path[length] != '/')
            continue;
    }
    cgroup->path[length] = '\0';
}

uint64_t cgroup_identity(struct cgroup *cgroup)
{
    struct stat status;
    bool has_group =
        cgroup_find(cgroup) && syscall(SYS_newfstatat, AT_FDCWD, cgroup->path, &status, 0) == 0;
    uint64_t identity = has_group ? status.st_ino : 0;
    struct slice boot =
        proc_read_file("/proc/sys/kernel/random/boot_id", cgroup->lines, sizeof cgroup->lines);
    for (size_t index = 0; index < boot.length; index++)
        identity = scramble(identity) + (unsigned char)boot.data[index];
    return identity;
}

struct cgroup_room cgroup_read(struct cgroup *cgroup, size_t wanted)
{
    struct cgroup_room room = {
        .limit = SIZE_MAX, .kill_limit = SIZE_MAX, .room = SIZE_MAX, .headroom = SIZE_MAX};
    /* Groups and limits are read afresh, as both can change under a running process. */
    bool is_found = cgroup_find(cgroup);
    room.is_mounted = cgroup->mount_point[0] != '\0';
    if (!is_found)
        return room;

    size_t top = strlen(cgroup->root) + strlen(cgroup->mount_point);
    for (size_t length = strlen(cgroup->path);;) {
        read_group(cgroup, length, length <= top, wanted, &room);
        if (length <= top)
            return room;
        while (--length > top && cgroup->path[length] != '/')
            continue;
    }
}
