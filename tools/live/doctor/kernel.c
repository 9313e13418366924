/* The kernel's settings and limits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/arith.h"
#include "base/parse.h"
#include "base/text.h"
#include "live/doctor/doctor.h"
#include "proc/cgroup.h"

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
    /* From Linux 6.8 each size has a setting of its own, which may defer to the common one. */
    char own_path[128];
    snprintf(own_path, sizeof own_path, THP_FOLDER "hugepages-%zukB/enabled", (size_t)size / KIB);
    struct line own = first_line(root, own_path);
    if (strstr(own.text, "[never]") != NULL) {
        static char next[sizeof own_path + 64];
        snprintf(next, sizeof next, "on the host, as root: echo madvise >%s", own_path);
        return verdict_of(GRADE_FIX, must_format("turned off for this size"), next);
    }
    bool defers = strstr(own.text, "[always]") == NULL && strstr(own.text, "[madvise]") == NULL;
    if (defers && strstr(modes.text, "[never]") != NULL)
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

/* Through the interposer's own reader, so that this is what the interposer will see. */
struct verdict check_cgroup(const char *root)
{
    struct cgroup_room room = cgroup_read(&(struct cgroup){.root = root}, 0);
    uint64_t limit = room.limit;
    if (!room.is_mounted)
        return verdict_of(GRADE_NOTE, must_format("not mounted, so tarn sees no memory limit"),
                          "if there is a limit, mount /sys/fs/cgroup, or run with --limit SIZE");
    if (limit == SIZE_MAX)
        return verdict_of(GRADE_OK, must_format("no memory limit"), NULL);
    return verdict_of(GRADE_OK,
                      must_format("a limit of %s; tarn keeps no idle memory above %s",
                                  size_text(limit).text, size_text(limit - limit / 8).text),
                      NULL);
}
