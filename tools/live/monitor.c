#include "live/monitor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/bell.h"
#include "format/recording.h"
#include "live/reading_file.h"
#include "live/scope.h"
#include "proc/files.h"

#define MOST_KEPT 100
#define CLOSE_SECONDS 6
#define GLANCE_PERIOD (20 * NS_PER_MS)
#define SHORTEST_PERIOD (250 * NS_PER_MS)
#define CHEAP_READING (5 * NS_PER_MS)
#define LONGEST_PERIOD (30 * NS_PER_SECOND)

/* The fractions of the time that go to routine work, and to readings of new highs. The latter may
 * run ahead by the burst. */
#define ROUTINE_SHARE 800
#define HIGH_SHARE 15
#define HIGH_BURST (3 * NS_PER_SECOND)

struct kept {
    uint64_t time, total;
    struct glance glance;
    bool was_asked;
    bool is_at_kill; /* it came just before one, or just after */
};

struct monitor {
    char *folder;
    struct bell *bell;
    struct scope scope;
    pthread_t thread;
    bool wants_asking; /* the highest reading came unasked, perhaps with its buffers idle */
    bool is_cheap;     /* a reading, the last time */
    bool is_running, is_ending, has_ended;

    uint64_t start_time;
    uint64_t first_kills, kills; /* the cgroup's count at the start, and at the last reading */
    uint64_t next_refresh, next_routine, paid_until;
    uint64_t last_resident; /* at the last glance */
    uint64_t faulted;       /* at the last reading */
    uint64_t highest_total;
    unsigned
        idle_faults; /* readings in a row that found no new high, each of which doubles the step */
    struct glance highest;  /* at a reading */
    uint64_t highest_asked; /* the resident size when `highs` last moved, or one was asked for */
    ARRAY(struct kept) kept;
};

static char *path_of(const struct monitor *monitor, uint64_t time)
{
    return must_format("%s/" READINGS_FOLDER "/%lu" READING_SUFFIX, monitor->folder,
                       time - monitor->start_time);
}

/* ---- Which readings stay ---- */

static bool is_a_peak(const struct monitor *monitor, const struct kept *one)
{
    bool has_most_total = true;
    bool has_most_resident = true;
    bool has_most_of_asked = one->was_asked;
    for (size_t index = 0; index < monitor->kept.count; index++) {
        const struct kept *other = &monitor->kept.items[index];
        /* Of equal ones, the last stays. */
        uint64_t edge = other > one;
        has_most_total &= other->total + edge <= one->total;
        has_most_resident &= other->glance.resident + edge <= one->glance.resident;
        has_most_of_asked &= !other->was_asked || other->total + edge <= one->total;
    }
    return has_most_total || has_most_resident || has_most_of_asked;
}

/* Drops the one whose neighbours are closest, so that those left spread over the run. */
static void thin(struct monitor *monitor)
{
    struct kept *kept = monitor->kept.items;
    size_t chosen = 0;
    uint64_t least = UINT64_MAX;
    for (size_t index = 1; index + 1 < monitor->kept.count; index++) {
        uint64_t gap = kept[index + 1].time - kept[index - 1].time;
        gap += kept[index].is_at_kill ? SIZE_CEILING : 0;
        if (gap < least && !is_a_peak(monitor, &kept[index])) {
            least = gap;
            chosen = index;
        }
    }
    char *path = path_of(monitor, kept[chosen].time);
    unlink(path);
    free(path);
    for (monitor->kept.count--; chosen < monitor->kept.count; chosen++)
        kept[chosen] = kept[chosen + 1];
}

static void keep(struct monitor *monitor, const struct reading *reading, struct kept kept)
{
    char *path = must_format("%s/" READINGS_FOLDER, monitor->folder);
    if (monitor->kept.count == 0)
        mkdir(path, 0700);
    free(path);
    path = path_of(monitor, reading->time);
    if (kept.is_at_kill && monitor->kept.count != 0)
        monitor->kept.items[monitor->kept.count - 1].is_at_kill = true;
    if (reading_write(reading, path))
        *ARRAY_PUSH(monitor->kept) = kept;
    free(path);
    if (monitor->kept.count > MOST_KEPT)
        thin(monitor);
}

/* ---- When to read ---- */

static bool is_recording(const struct monitor *monitor)
{
    char state;
    char *path = must_format("%s/" CONTROL_FILE, monitor->folder);
    bool is_on = proc_read_file(path, &state, 1).length == 1 && state == CONTROL_STARTED;
    free(path);
    return is_on;
}

/* Whether either figure is more than this many thousandths of its highest. */
static bool passes(const struct monitor *monitor, struct glance now, uint64_t thousandths)
{
    return now.resident * 1000 > monitor->highest.resident * thousandths ||
           now.charge * 1000 > monitor->highest.charge * thousandths;
}

/* A clear new high is read whatever that costs, since there can be only so many. */
static bool is_due(const struct monitor *monitor, struct glance glance, bool is_asked)
{
    /* Whoever reads a process as it is killed is left to free its memory. The kernel then finds no
     * dying process and no room, and kills another. So there is no reading just before a kill. */
    uint64_t rise = excess(glance.resident, monitor->last_resident);
    if (scope_is_near_limit(&monitor->scope, monitor->scope.limit / 32 +
                                                 2 * min_size(rise, monitor->scope.limit / 8)))
        return false;
    uint64_t now = clock_now();
    if (passes(monitor, glance, is_asked ? 1015 : 1200) || now >= monitor->next_routine)
        return true;
    /* A kill frees much. */
    if (glance.resident < monitor->last_resident &&
        scope_count_kills(&monitor->scope) != monitor->kills)
        return true;
    bool may_have_copied =
        glance.faulted > monitor->faulted + (monitor->highest_total / 50 << monitor->idle_faults);
    return monitor->paid_until < now + HIGH_BURST &&
           (may_have_copied ||
            passes(monitor, glance,
                   is_asked && (monitor->wants_asking || monitor->is_cheap) ? 980 : 1010));
}

static void refresh(struct monitor *monitor)
{
    uint64_t start = clock_now();
    scope_refresh(&monitor->scope);
    monitor->next_refresh = start + (clock_now() - start) * ROUTINE_SHARE;
}

static void answer(struct monitor *monitor, uint32_t asked)
{
    __atomic_store_n(&monitor->bell->answered, asked, __ATOMIC_RELEASE);
    syscall(SYS_futex, &monitor->bell->answered, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

/* No process will wait again. */
static void silence(struct monitor *monitor)
{
    answer(monitor, __atomic_load_n(&monitor->bell->asked, __ATOMIC_RELAXED) + INT32_MAX / 2);
}

static uint64_t processor_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

static void take_reading(struct monitor *monitor, struct glance glance, uint32_t asked,
                         bool is_asked)
{
    uint64_t used = processor_time();
    struct reading reading = scope_read(&monitor->scope);
    answer(monitor, asked);
    scope_complete(&monitor->scope, &reading);
    reading.kills = excess(scope_count_kills(&monitor->scope), monitor->kills);
    reading.kill_limit = reading.kills != 0 ? monitor->scope.limit : 0;
    reading.is_last = monitor->has_ended;
    monitor->kills += reading.kills;
    uint64_t total = reading_total(&reading);
    if (reading.processes.count != 0 || monitor->kept.count != 0)
        keep(monitor, &reading,
             (struct kept){reading.time, total, glance, is_asked, reading.kills != 0});
    reading_free(&reading);
    bool is_higher = total > monitor->highest_total + monitor->highest_total / 200;
    monitor->idle_faults =
        is_higher ? 0
                  : monitor->idle_faults +
                        (monitor->idle_faults < 16 &&
                         glance.faulted > monitor->faulted + monitor->highest_total / 50);
    monitor->highest_total = max_size(monitor->highest_total, total);
    monitor->faulted = glance.faulted;

    monitor->highest.resident = max_size(monitor->highest.resident, glance.resident);
    monitor->highest.charge = max_size(monitor->highest.charge, glance.charge);
    bool is_unasked_high = !is_asked && glance.resident * 1000 > monitor->highest_asked * 1010;
    monitor->wants_asking = is_unasked_high || (monitor->wants_asking && !is_asked);
    if (is_unasked_high)
        __atomic_add_fetch(&monitor->bell->highs, 1, __ATOMIC_RELEASE);
    if (is_unasked_high || is_asked)
        monitor->highest_asked = max_size(monitor->highest_asked, glance.resident);

    uint64_t now = clock_now();
    uint64_t cost = processor_time() - used;
    monitor->is_cheap = cost < CHEAP_READING;
    uint64_t period = min_size((now - monitor->start_time) / MOST_KEPT, LONGEST_PERIOD);
    monitor->paid_until = max_size(monitor->paid_until, now) + cost * HIGH_SHARE;
    monitor->paid_until = min_size(monitor->paid_until, now + HIGH_BURST + cost * HIGH_SHARE);
    monitor->next_routine =
        now + max_size(max_size(period, SHORTEST_PERIOD),
                       cost * (monitor->is_cheap ? ROUTINE_SHARE / 4 : ROUTINE_SHARE));
}

/* Returns how long to wait for the bell. */
static uint64_t look(struct monitor *monitor, uint32_t asked)
{
    bool is_asked = asked != __atomic_load_n(&monitor->bell->answered, __ATOMIC_RELAXED);
    if (is_asked || clock_now() >= monitor->next_refresh)
        refresh(monitor);
    uint64_t used = processor_time();
    struct glance glance = scope_glance(&monitor->scope);
    uint64_t cost = processor_time() - used;
    if (is_due(monitor, glance, is_asked) && is_recording(monitor)) {
        if (!is_asked)
            refresh(monitor);
        take_reading(monitor, glance, asked, is_asked);
    } else if (is_asked) {
        answer(monitor, asked);
    }
    bool is_rising = glance.resident > monitor->last_resident + MIB;
    monitor->last_resident = glance.resident;
    return min_size(max_size(GLANCE_PERIOD, cost * (is_rising ? ROUTINE_SHARE / 4 : ROUTINE_SHARE)),
                    SHORTEST_PERIOD / 2);
}

static void watch(struct monitor *monitor)
{
    struct timespec pause = {0, GLANCE_PERIOD};
    for (uint32_t asked = 0;; pause.tv_nsec = (long)look(monitor, asked)) {
        syscall(SYS_futex, &monitor->bell->asked, FUTEX_WAIT, asked, &pause, NULL, 0);
        asked = __atomic_load_n(&monitor->bell->asked, __ATOMIC_ACQUIRE);
        if (__atomic_load_n(&monitor->is_ending, __ATOMIC_ACQUIRE))
            break;
    }
    monitor->has_ended = true;
    refresh(monitor);
    if (is_recording(monitor))
        take_reading(monitor, (struct glance){0},
                     __atomic_load_n(&monitor->bell->asked, __ATOMIC_RELAXED), false);
}

/* If this process ended for lack of memory, it would take the command with it. */
static void *run(void *monitor)
{
    jmp_buf escape;
    out_of_memory_escape = &escape;
    if (setjmp(escape) == 0)
        watch(monitor);
    out_of_memory_escape = NULL;
    silence(monitor);
    return NULL;
}

/* ---- Its life ---- */

struct monitor *monitor_open(const char *folder)
{
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < sizeof(struct bell))
        return NULL;
    char *path = must_format("%s/" BELL_FILE, folder);
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* Written, so that a full disk cannot turn a store into SIGBUS. */
    struct bell *bell = file >= 0 && write(file, &(struct bell){0}, sizeof *bell) == sizeof *bell
                            ? mmap(NULL, sizeof *bell, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                            : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (bell == MAP_FAILED)
        unlink(path);
    free(path);
    if (bell == MAP_FAILED)
        return NULL;
    struct monitor *monitor = must_alloc(1, sizeof *monitor);
    monitor->folder = must_format("%s", folder);
    monitor->bell = bell;
    monitor->scope = scope_open("");
    monitor->start_time = clock_now();
    monitor->first_kills = monitor->kills = scope_count_kills(&monitor->scope);
    return monitor;
}

void monitor_start(struct monitor *monitor)
{
    if (monitor == NULL)
        return;
    monitor->is_running = pthread_create(&monitor->thread, NULL, run, monitor) == 0;
    if (!monitor->is_running)
        silence(monitor);
}

bool monitor_close(struct monitor *monitor)
{
    if (monitor == NULL)
        return false;
    __atomic_store_n(&monitor->is_ending, true, __ATOMIC_RELEASE);
    __atomic_add_fetch(&monitor->bell->asked, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &monitor->bell->asked, FUTEX_WAKE, 1, NULL, NULL, 0);
    /* It can be stuck in a dead mount or a wedged process, and the command's status is due. */
    struct timespec deadline = {time(NULL) + CLOSE_SECONDS, 0};
    bool is_stuck =
        monitor->is_running && pthread_timedjoin_np(monitor->thread, NULL, &deadline) != 0;
    char *path = must_format("%s/" BELL_FILE, monitor->folder);
    unlink(path);
    free(path);
    if (is_stuck) {
        silence(monitor);
        return false;
    }
    munmap(monitor->bell, sizeof *monitor->bell);
    bool has_kills = monitor->kills != monitor->first_kills;
    scope_close(&monitor->scope);
    free(monitor->kept.items);
    free(monitor->folder);
    free(monitor);
    return has_kills;
}
