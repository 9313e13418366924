/* The interposer's cgroup reader, on pretend /proc and /sys trees. */
#include "proc/cgroup.h"
#include "support/pretend_tree.h"

#define MOUNT_1 "31 25 0:27 %s /cg\\040one rw shared:9 - cgroup cgroup rw,cpu,memory\n"
#define MOUNT_2 "30 25 0:26 / /cg2 rw - cgroup2 cgroup2 rw\n"

static void expect(size_t wanted, size_t room, size_t shortfall)
{
    struct cgroup cgroup = {.root = tree_root};
    struct cgroup_room found = cgroup_read(&cgroup, wanted);
    assert_int_equal(found.limited, room != SIZE_MAX);
    assert_int_equal(found.room, room);
    assert_int_equal(found.shortfall, shortfall);
}

TEST(the_tightest_of_nested_version_2_limits_counts_and_memory_high_too)
{
    tree_begin();
    tree_put("proc/self/mountinfo", "1 0 0:1 / /%05000d rw - ext4 disk rw\n" MOUNT_2, 0);
    tree_put("proc/self/cgroup", "0::/pod/app\n");
    tree_put("cg2/pod/app/memory.max", "max\n");
    tree_put("cg2/pod/app/memory.high", "max\n");
    tree_put("cg2/pod/app/memory.current", "100\n");
    expect(0, SIZE_MAX, 0);

    tree_put("cg2/pod/memory.max", "8000\n");
    tree_put("cg2/pod/memory.current", "6000\n");
    expect(0, 1000, 0);
    tree_put("cg2/pod/app/memory.high", "800\n");
    expect(0, 600, 0);
    tree_put("cg2/pod/memory.current", "7500\n");
    expect(0, 0, 500);
    tree_end();
}

TEST(unmapped_file_pages_count_as_room)
{
    tree_begin();
    tree_put("proc/self/mountinfo", MOUNT_2);
    tree_put("proc/self/cgroup", "0::/\n");
    tree_put("cg2/memory.max", "8000\n");
    tree_put("cg2/memory.current", "7900\n");
    tree_put("cg2/memory.stat", "anon 1\nfile_mapped 500\ninactive_file 2000\nactive_file 1000\n");
    expect(0, 1600, 0);
    tree_end();
}

TEST(version_1_wins_beside_version_2_also_where_a_container_sees_only_its_own_group)
{
    tree_begin();
    tree_put("proc/self/mountinfo", MOUNT_2 MOUNT_1, "/docker/x");
    tree_put("proc/self/cgroup", "5:pids:/\n4:cpu,memory:/docker/x/inner\n0::/\n");
    tree_put("cg one/inner/memory.limit_in_bytes", "9223372036854771712\n");
    tree_put("cg one/memory.limit_in_bytes", "8000\n");
    tree_put("cg one/memory.usage_in_bytes", "7400\n");
    tree_put("cg one/memory.stat", "inactive_file 7\ntotal_inactive_file 100\n");
    expect(0, 0, 300);
    tree_end();
}

TEST(a_group_whose_name_only_starts_like_the_mounts_root_is_not_below_it)
{
    tree_begin();
    tree_put("proc/self/mountinfo", MOUNT_1, "/docker/x");
    tree_put("proc/self/cgroup", "4:cpu,memory:/docker/xyz\n");
    struct cgroup cgroup = {.root = tree_root};
    assert_true(cgroup_find(&cgroup));
    assert_string_equal(cgroup.path + strlen(tree_root), "/cg one");
    tree_end();
}

TEST(version_1_tells_of_a_limit_above_what_a_container_sees)
{
    tree_begin();
    tree_put("proc/self/mountinfo", MOUNT_1, "/ecs/task/x");
    tree_put("proc/self/cgroup", "4:cpu,memory:/ecs/task/x\n");
    tree_put("cg one/memory.limit_in_bytes", "9223372036854771712\n");
    tree_put("cg one/memory.usage_in_bytes", "6000\n");
    tree_put("cg one/memory.stat", "hierarchical_memory_limit 8000\n");
    expect(0, 1000, 0);
    tree_end();
}

TEST(pages_that_were_offered_to_the_kernel_do_not_count_as_room)
{
    tree_begin();
    tree_put("proc/self/mountinfo", MOUNT_2);
    tree_put("proc/self/cgroup", "0::/\n");
    tree_put("cg2/memory.max", "8000\n");
    tree_put("cg2/memory.current", "7900\n");
    tree_put("cg2/memory.stat", "file 700\nshmem 100\ninactive_file 5000\n");
    expect(0, 0, 300);
    tree_end();
}

TEST(a_machine_without_cgroups_has_no_limit)
{
    tree_begin();
    expect(0, SIZE_MAX, 0);
    tree_end();
}
