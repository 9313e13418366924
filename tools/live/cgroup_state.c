#include "live/cgroup_state.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "live/fields.h"
#include "proc/files.h"
#include "util/memory.h"

/* Where both versions are mounted, the controller is version 1's. */
char *cgroup_name_of(uint64_t pid)
{
    struct contents contents;
    struct slice name = slice_of("");
    for (struct slice lines = read_of(pid, "cgroup", &contents); lines.length != 0;) {
        struct slice line = slice_split(&lines, "\n");
        slice_split(&line, ":");
        struct slice controllers = slice_split(&line, ":");
        if (controllers.length == 0)
            name = line;
        while (controllers.length != 0)
            if (slice_is(slice_split(&controllers, ","), "memory"))
                return must_copy(line.data, line.length);
    }
    return must_copy(name.data, name.length);
}

static bool is_pid(struct slice line, void *pid)
{
    return field_of(line, 0) == *(uint64_t *)pid;
}

static bool is_cgroup_file(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

/* A mount that does not show the cgroup may show another one in its place. Another process's mounts
 * may show anything there, such as a FIFO, made-up figures or other users' pids. */
static bool holds(struct cgroup *cgroup, uint64_t pid)
{
    if (!cgroup_find(cgroup))
        return false;
    char line[KIB];
    char *path = must_format("%s/cgroup.procs", cgroup->path);
    bool is_there = (cgroup->mounts_file == NULL || is_cgroup_file(path)) &&
                    proc_find_line(path, line, sizeof line, is_pid, &pid);
    free(path);
    return is_there;
}

/* Its lines read "some avg10=0.00 avg60=0.00 avg300=0.00 total=0". */
static void read_pressure(struct cgroup_state *state)
{
    struct contents contents;
    struct slice lines = read_in(state->folder, "memory.pressure", &contents);
    state->has_pressure = lines.length != 0;
    for (size_t stall = 0; stall < STALL_COUNT; stall++) {
        struct slice line = slice_split(&lines, "\n");
        while (line.length != 0 && !slice_is(slice_split(&line, " ="), "total"))
            continue;
        state->stalled_us[stall] = field_of(line, 0);
    }
}

static void read_figures(struct cgroup_state *state, struct cgroup *cgroup)
{
    bool is_2 = cgroup->version_2;
    struct contents contents;
    cgroup_rise_to_charged(cgroup);
    const char *folder = state->folder = must_format("%s", cgroup->path);
    state->is_version_2 = is_2;
    state->charge =
        field_of(read_in(folder, is_2 ? "memory.current" : "memory.usage_in_bytes", &contents), 0);
    state->kills = value_of(
        read_in(folder, is_2 ? "memory.events" : "memory.oom_control", &contents), "oom_kill");
    struct slice stat = read_in(folder, "memory.stat", &contents);
    state->used = excess(state->charge, excess(value_of(stat, is_2 ? "file" : "total_cache"),
                                               value_of(stat, is_2 ? "shmem" : "total_shmem")));
    state->used = excess(state->used, value_of(stat, "slab_reclaimable"));
    read_pressure(state);
    struct cgroup_room room = cgroup_read(cgroup, SIZE_MAX);
    state->limit = room.limited ? room.limit : 0;
    state->kill_limit = room.limited && room.kill_limit != SIZE_MAX ? room.kill_limit : 0;
    state->headroom = room.limited ? room.headroom : 0;
}

/* The kernel writes a process's cgroup and the roots of its mounts as the reader's namespace has
 * them. The reader's own mounts come first, since a host's also show the limits above. */
struct cgroup_state cgroup_state_of(uint64_t pid)
{
    struct cgroup_state state = {.name = cgroup_name_of(pid)};
    char *groups = must_format("/proc/%lu/cgroup", pid);
    char *mounts = must_format("/proc/%lu/mountinfo", pid);
    char *root = must_format("/proc/%lu/root", pid);
    struct cgroup *cgroup = must_alloc(1, sizeof *cgroup);
    *cgroup = (struct cgroup){.root = "", .groups_file = groups};
    bool is_found = holds(cgroup, pid);
    if (!is_found) {
        *cgroup = (struct cgroup){.root = root, .mounts_file = mounts, .groups_file = groups};
        is_found = holds(cgroup, pid);
    }
    if (is_found)
        read_figures(&state, cgroup);
    free(cgroup);
    free(root);
    free(mounts);
    free(groups);
    return state;
}

void cgroup_state_free(struct cgroup_state *state)
{
    free(state->folder);
    free(state->name);
}
