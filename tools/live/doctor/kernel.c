/* The kernel's settings and limits. */
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/arith.h"
#include "base/parse.h"
#include "base/text.h"
#include "live/doctor/doctor.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"
#define OVERCOMMIT_STRICT 2
#define LARGEST_USEFUL_HUGE_PAGE (32 * MIB)

struct line {
    char text[128];
};

static FILE *open_under(const char *folder, const char *name)
{
    char *path = must_format("%s%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* Empty if the file cannot be read. */
static struct line first_line(const char *folder, const char *name)
{
    struct line line = {""};
    FILE *file = open_under(folder, name);
    if (file == NULL)
        return line;
    if (fgets(line.text, sizeof line.text, file) == NULL)
        line.text[0] = '\0';
    fclose(file);
    return line;
}

/* UINT64_MAX if the file holds no number. */
static uint64_t read_number(const char *folder, const char *name)
{
    uint64_t number = UINT64_MAX;
    struct line line = first_line(folder, name);
    parse_count(slice_of(line.text), &number);
    return number;
}

struct verdict check_huge_pages(const char *root)
{
    struct line modes = first_line(root, THP_FOLDER "enabled");
    uint64_t size = read_number(root, THP_FOLDER "hpage_pmd_size");
    if (strchr(modes.text, '[') == NULL || size == UINT64_MAX)
        return verdict_of(GRADE_NOTE, must_format("the kernel offers none"),
                          "nothing, or mount /sys if it is missing; reuse still saves page faults");
    if (strstr(modes.text, "[never]") != NULL)
        return verdict_of(GRADE_FIX, must_format("turned off"),
                          "on the host, as root: echo madvise >" THP_FOLDER "enabled");
    if (prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return verdict_of(GRADE_FIX, must_format("turned off for this process and its children"),
                          "start from a parent that does not set PR_SET_THP_DISABLE");
    if (size > LARGEST_USEFUL_HUGE_PAGE)
        return verdict_of(GRADE_NOTE, must_format("%s each, too big to use", size_text(size).text),
                          "nothing, or boot a kernel with smaller pages");
    struct line defrag = first_line(root, THP_FOLDER "defrag");
    if (strstr(defrag.text, "[never]") != NULL)
        return verdict_of(GRADE_NOTE, must_format("on, but only while the kernel has some to hand"),
                          "on the host, as root: echo madvise >" THP_FOLDER "defrag");
    return verdict_of(GRADE_OK, must_format("on, %s each", size_text(size).text), NULL);
}

struct verdict check_overcommit(const char *root)
{
    uint64_t mode = read_number(root, "/proc/sys/vm/overcommit_memory");
    if (mode == UINT64_MAX)
        return verdict_of(GRADE_NOTE, must_format("unknown"), "mount /proc");
    if (mode == OVERCOMMIT_STRICT)
        return verdict_of(GRADE_NOTE, must_format("strict, so released pages stay charged"),
                          "run with --limit SIZE, or: sysctl vm.overcommit_memory=0");
    return verdict_of(GRADE_OK, must_format("allowed"), NULL);
}

struct verdict check_address_limit(const char *root)
{
    (void)root;
    struct rlimit addresses = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    size_t limit = min_size(addresses.rlim_cur, data.rlim_cur);
    if (limit == RLIM_INFINITY)
        return verdict_of(GRADE_OK, must_format("none"), NULL);
    return verdict_of(GRADE_NOTE,
                      must_format("%s; what exceeds an eighth of it spills", size_text(limit).text),
                      "lift ulimit -v and ulimit -d, and limit the cgroup's memory instead");
}

/* Returns the folder of the memory controller, or NULL. Version 1 has it where both are mounted. */
static char *find_controller(const char *root, bool *version_1)
{
    FILE *mounts = open_under(root, "/proc/self/mounts");
    if (mounts == NULL)
        return NULL;
    char *folder = NULL;
    for (const struct mntent *mount; !*version_1 && (mount = getmntent(mounts)) != NULL;) {
        *version_1 = strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "memory") != NULL;
        if (*version_1 || (folder == NULL && strcmp(mount->mnt_type, "cgroup2") == 0)) {
            free(folder);
            folder = must_format("%s%s", root, mount->mnt_dir);
        }
    }
    fclose(mounts);
    return folder;
}

/* Returns the folder of this process's group, or else a copy of the controller's. */
static char *find_group(const char *root, const char *controller, bool version_1)
{
    FILE *groups = open_under(root, "/proc/self/cgroup");
    char *line = NULL;
    size_t capacity = 0;
    const char *path = NULL;
    while (groups != NULL && path == NULL && getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        const char *names = strsep(&rest, ":");
        if (rest != NULL && (version_1 ? strstr(names, "memory") != NULL : *names == '\0'))
            path = strsep(&rest, "\n");
    }
    char *group = must_format("%s%s", controller, path != NULL ? path : "");
    free(line);
    if (groups != NULL)
        fclose(groups);
    return group;
}

/* A container may see only the top of its path, so missing groups are passed over. */
static uint64_t lowest_limit(char *group, size_t top_length)
{
    static const char *const FILES[] = {"/memory.max", "/memory.high", "/memory.limit_in_bytes"};
    uint64_t limit = UINT64_MAX;
    for (;;) {
        for (size_t index = 0; index < COUNT_OF(FILES); index++)
            limit = min_size(limit, read_number(group, FILES[index]));
        char *slash = strrchr(group + top_length, '/');
        if (slash == NULL)
            return limit;
        *slash = '\0';
    }
}

struct verdict check_cgroup(const char *root)
{
    bool version_1 = false;
    char *controller = find_controller(root, &version_1);
    if (controller == NULL)
        return verdict_of(GRADE_NOTE, must_format("not mounted, so tarn sees no memory limit"),
                          "if there is a limit, mount /sys/fs/cgroup, or run with --limit SIZE");
    char *group = find_group(root, controller, version_1);
    uint64_t limit = lowest_limit(group, strlen(controller));
    free(group);
    free(controller);
    /* Version 1 writes "no limit" as a number near 2^63. */
    if (limit >= SIZE_CEILING)
        return verdict_of(GRADE_OK, must_format("no memory limit"), NULL);
    return verdict_of(GRADE_OK,
                      must_format("a limit of %s; tarn keeps no idle memory above %s",
                                  size_text(limit).text, size_text(limit - limit / 8).text),
                      NULL);
}
