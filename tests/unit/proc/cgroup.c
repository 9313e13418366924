/* The interposer's cgroup reader, on pretend /proc and /sys trees. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proc/cgroup.h"
#include "unit.h"

#define MOUNT_1 "31 25 0:27 %s /cg\\040one rw shared:9 - cgroup cgroup rw,cpu,memory\n"
#define MOUNT_2 "30 25 0:26 / /cg2 rw - cgroup2 cgroup2 rw\n"

static char root[64];

static void begin(void)
{
    snprintf(root, sizeof root, "/tmp/tarn-cgroup-XXXXXX");
    assert_non_null(mkdtemp(root));
}

__attribute__((format(printf, 2, 3))) static void put(const char *name, const char *format, ...)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void end(void)
{
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void expect(size_t wanted, size_t room, size_t shortfall)
{
    struct cgroup cgroup = {.root = root};
    struct cgroup_room found = cgroup_read(&cgroup, wanted);
    assert_int_equal(found.limited, room != SIZE_MAX);
    assert_int_equal(found.room, room);
    assert_int_equal(found.shortfall, shortfall);
}

TEST(the_tightest_of_nested_version_2_limits_counts_and_memory_high_too)
{
    begin();
    put("proc/self/mountinfo", "1 0 0:1 / /%05000d rw - ext4 disk rw\n" MOUNT_2, 0);
    put("proc/self/cgroup", "0::/pod/app\n");
    put("cg2/pod/app/memory.max", "max\n");
    put("cg2/pod/app/memory.high", "max\n");
    put("cg2/pod/app/memory.current", "100\n");
    expect(0, SIZE_MAX, 0);

    put("cg2/pod/memory.max", "8000\n");
    put("cg2/pod/memory.current", "6000\n");
    expect(0, 1000, 0);
    put("cg2/pod/app/memory.high", "800\n");
    expect(0, 600, 0);
    put("cg2/pod/memory.current", "7500\n");
    expect(0, 0, 500);
    end();
}

TEST(unmapped_file_pages_count_as_room)
{
    begin();
    put("proc/self/mountinfo", MOUNT_2);
    put("proc/self/cgroup", "0::/\n");
    put("cg2/memory.max", "8000\n");
    put("cg2/memory.current", "7900\n");
    put("cg2/memory.stat", "anon 1\nfile_mapped 500\ninactive_file 2000\nactive_file 1000\n");
    expect(0, 1600, 0);
    end();
}

TEST(version_1_wins_beside_version_2_also_where_a_container_sees_only_its_own_group)
{
    begin();
    put("proc/self/mountinfo", MOUNT_2 MOUNT_1, "/docker/x");
    put("proc/self/cgroup", "5:pids:/\n4:cpu,memory:/docker/x/inner\n0::/\n");
    put("cg one/inner/memory.limit_in_bytes", "9223372036854771712\n");
    put("cg one/memory.limit_in_bytes", "8000\n");
    put("cg one/memory.usage_in_bytes", "7400\n");
    put("cg one/memory.stat", "inactive_file 7\ntotal_inactive_file 100\n");
    expect(0, 0, 300);
    end();
}

TEST(a_machine_without_cgroups_has_no_limit)
{
    begin();
    expect(0, SIZE_MAX, 0);
    end();
}
