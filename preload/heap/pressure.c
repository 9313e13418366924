#include "heap/pressure.h"

#include <pthread.h>

#include "os/cgroup.h"

#define READING_LIFE (50 * NS_PER_MS)
#define READING_LIFE_UNLIMITED NS_PER_SECOND

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest; never nested */
static struct cgroup cgroup;
static bool limited;     /* also read without the lock */
static size_t allowance; /* growth that needs no new reading */
static uint64_t read_at;

static struct cgroup_room read_room(size_t wanted)
{
    cgroup.root = "";
    struct cgroup_room room = cgroup_read(&cgroup, wanted);
    STORE(limited, room.limited);
    /* Others in the group grow too. */
    allowance = room.room / 4;
    read_at = sys_now();
    return room;
}

size_t pressure_shortfall(size_t growth, bool afresh)
{
    size_t shortfall = 0;
    pthread_mutex_lock(&lock);
    if (afresh || growth >= allowance ||
        sys_now() - read_at > (limited ? READING_LIFE : READING_LIFE_UNLIMITED)) {
        struct cgroup_room room = read_room(growth);
        shortfall = room.shortfall + excess(growth, room.room);
    }
    allowance = excess(allowance, growth);
    pthread_mutex_unlock(&lock);
    return shortfall;
}

bool pressure_is_possible(void)
{
    return LOAD(limited);
}

static bool visit_memory_line(struct slice line, void *available)
{
    return slice_is(slice_split(&line, ":"), "memavailable") && parse_size(line, available);
}

size_t pressure_room(void)
{
    uint64_t available = SIZE_MAX;
    pthread_mutex_lock(&lock);
    size_t room = read_room(SIZE_MAX).room;
    sys_find_line("/proc/meminfo", cgroup.lines, sizeof cgroup.lines, visit_memory_line,
                  &available);
    pthread_mutex_unlock(&lock);
    return min_size(room, available / 2);
}

void pressure_after_fork_in_child(void)
{
    /* Another thread may have been halfway through a reading. */
    if (pthread_mutex_trylock(&lock) != 0)
        cgroup.searched = false;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    allowance = 0;
}
