#include "live/monitor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/bell.h"
#include "format/recording.h"
#include "live/duplicates.h"
#include "live/history.h"
#include "live/kept_readings.h"
#include "live/retention.h"
#include "live/schedule.h"
#include "proc/files.h"

#define CLOSE_SECONDS 6
#define FIRST_PAUSE (20 * NS_PER_MS)

/* After a kill, the victim has gone and a reading shows that within so many sweeps. */
#define SWEEPS_AFTER_KILL 2

struct monitor {
    char *folder;
    struct bell *bell;
    struct scope scope;
    pthread_t thread;
    bool is_running, is_ending, has_ended;
    uint64_t first_kills; /* the cgroup's count at the start */
    uint64_t next_refresh;
    uint64_t duplicates; /* as last measured */
    struct schedule schedule;
    struct kept_readings kept;

    /* Only under a window. */
    uint64_t window;
    struct history history;
    uint64_t next_sweep, swept_kills;
    unsigned sweeps_to_wait;
};

static bool is_recording(const struct monitor *monitor)
{
    char state;
    char *path = must_format("%s/" CONTROL_FILE, monitor->folder);
    bool is_on = proc_read_file(path, &state, 1).length == 1 && state == CONTROL_STARTED;
    free(path);
    return is_on;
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
    struct schedule *schedule = &monitor->schedule;
    if (schedule_is_plateau(schedule, &monitor->scope)) {
        /* There are too few of these to hold back the routine readings for. */
        uint64_t before = processor_time();
        monitor->duplicates = duplicates_measure(&reading);
        schedule->plateau = schedule->level;
        used += processor_time() - before;
    }
    reading.duplicates = monitor->duplicates;
    reading.kills = excess(scope_count_kills(&monitor->scope), schedule->kills);
    reading.kill_limit = reading.kills != 0 ? monitor->scope.limit : 0;
    reading.is_last = monitor->has_ended;
    schedule->kills += reading.kills;
    uint64_t total = reading_total(&reading);
    kept_readings_add(&monitor->kept, &reading, glance.resident, is_asked);
    if (monitor->window != 0 && !monitor->has_ended && history_add(&monitor->history, &reading))
        history_write(&monitor->history, monitor->folder);
    reading_free(&reading);
    if (schedule_note_reading(schedule, glance, total, is_asked, processor_time() - used))
        __atomic_add_fetch(&monitor->bell->highs, 1, __ATOMIC_RELEASE);
}

/* Nothing is dropped between a kill and the keeping of its evidence. */
static void sweep(struct monitor *monitor)
{
    uint64_t used = processor_time();
    uint64_t kills = scope_count_kills(&monitor->scope);
    if (kills != monitor->swept_kills && monitor->sweeps_to_wait == 0)
        monitor->sweeps_to_wait = SWEEPS_AFTER_KILL + 1;
    if (monitor->sweeps_to_wait > 1 && !monitor->has_ended) {
        monitor->sweeps_to_wait--;
        monitor->schedule.next_routine = 0;
    } else {
        if (monitor->sweeps_to_wait != 0)
            retention_keep_kill(monitor->folder);
        monitor->sweeps_to_wait = 0;
        monitor->swept_kills = kills;
        retention_drop_ended(monitor->folder, monitor->window);
    }
    monitor->next_sweep =
        clock_now() + max_size(NS_PER_SECOND, (processor_time() - used) * ROUTINE_SHARE / 16);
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
    if (schedule_is_due(&monitor->schedule, &monitor->scope, glance, is_asked) &&
        is_recording(monitor)) {
        if (!is_asked)
            refresh(monitor);
        take_reading(monitor, glance, asked, is_asked);
    } else if (is_asked) {
        answer(monitor, asked);
    }
    if (monitor->window != 0 && clock_now() >= monitor->next_sweep)
        sweep(monitor);
    return schedule_note_glance(&monitor->schedule, glance, cost);
}

static void watch(struct monitor *monitor)
{
    struct timespec pause = {0, FIRST_PAUSE};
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
    if (monitor->window != 0)
        sweep(monitor);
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

struct monitor *monitor_open(const char *folder, uint64_t window, struct scope *running)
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
    /* The mapping keeps the lock, which tells a later tarn record that the folder is in use. */
    if (file >= 0 && bell != MAP_FAILED)
        flock(file, LOCK_SH | LOCK_NB);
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
    monitor->scope = running != NULL ? *running : scope_open();
    monitor->first_kills = monitor->swept_kills = scope_count_kills(&monitor->scope);
    uint64_t now = clock_now();
    monitor->schedule = (struct schedule){now, monitor->first_kills, .is_brief = running != NULL};
    monitor->kept = (struct kept_readings){monitor->folder, now, .has_window = window != 0};
    monitor->window = window;
    monitor->history.start = now;
    if (window != 0)
        history_write(&monitor->history, folder);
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
    bool has_kills = monitor->schedule.kills != monitor->first_kills;
    scope_close(&monitor->scope);
    free(monitor->kept.all.items);
    free(monitor->history.points.items);
    free(monitor->folder);
    free(monitor);
    return has_kills;
}
