#include "heap/pressure.h"

#define READING_LIFE (50 * NS_PER_MS)
#define READING_LIFE_UNLIMITED NS_PER_SECOND

static struct cgroup_room read_room(struct pressure *pressure, size_t wanted)
{
    struct cgroup_room room = cgroup_read(&pressure->cgroup, wanted);
    STORE(pressure->is_limited, room.limited);
    /* Others in the group grow too. */
    pressure->room = room.room;
    pressure->allowance = room.room / 4;
    pressure->read_at = sys_now();
    return room;
}

size_t pressure_shortfall(struct pressure *pressure, size_t growth, size_t workspace, bool afresh)
{
    size_t shortfall = 0;
    lock_take(&pressure->lock);
    uint64_t life = pressure->is_limited ? READING_LIFE : READING_LIFE_UNLIMITED;
    if (afresh || growth >= pressure->allowance || sys_now() - pressure->read_at > life) {
        struct cgroup_room room = read_room(pressure, growth + 2 * workspace);
        shortfall = room.shortfall + excess(growth, room.room);
    }
    pressure->allowance = excess(pressure->allowance, growth);
    /* A sibling may want as much as this process, and sooner than any thread could notice. */
    pressure->room = excess(pressure->room, growth);
    STORE(pressure->is_tight, pressure->is_limited && pressure->room / 2 < workspace);
    lock_drop(&pressure->lock);
    return shortfall;
}

static bool visit_memory_line(struct slice line, void *available)
{
    return slice_is(slice_split(&line, ":"), "memavailable") && parse_size(line, available);
}

size_t pressure_room(struct pressure *pressure)
{
    uint64_t available = SIZE_MAX;
    lock_take(&pressure->lock);
    size_t room = read_room(pressure, SIZE_MAX).room;
    proc_find_line("/proc/meminfo", pressure->cgroup.lines, sizeof pressure->cgroup.lines,
                   visit_memory_line, &available);
    lock_drop(&pressure->lock);
    return min_size(room, available / 2);
}

void pressure_after_fork_in_child(struct pressure *pressure)
{
    /* Another thread may have been halfway through a reading. */
    pressure->cgroup.searched &= lock_is_free(&pressure->lock);
    pressure->lock = (struct lock){0};
    pressure->allowance = 0;
}
