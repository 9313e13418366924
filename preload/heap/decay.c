#include "heap/decay.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "heap/heap.h"
#include "heap/pressure.h"
#include "heap/thread_cache.h"
#include "os/log.h"
#include "process/settings.h"

#define SHORTEST_PAUSE (10 * NS_PER_MS)
#define PAUSE_UNDER_A_LIMIT (50 * NS_PER_MS)
#define LONGEST_PAUSE (250 * NS_PER_MS)

/* Held while the thread is started, and across a fork. Taken before any other lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t process; /* 0 until threads may start */
static pthread_t thread;
static pid_t thread_id;
static bool joinable;
static sigset_t starter_signals;
static bool start_was_missed;
static uint32_t stopping; /* a futex */

/* Written under the heap's lock, but for the start of these two. */
static bool alive;
static bool running;   /* unlike `alive`, never set for a thread that fails to start */
static size_t settled; /* idle bytes that a thread would not release */

/* The thread's own. */
static uint64_t next_tick;
static bool finished;

static THREAD_LOCAL unsigned deferrals;
static THREAD_LOCAL bool deferred;
static THREAD_LOCAL bool locked_for_fork;

/* After main has ended in pthread_exit, the process lives until its last thread does. */
static bool is_last_thread(void)
{
    /* Then the first thread is a zombie with no executable, though it still counts as a task. */
    char letter;
    struct stat tasks;
    return syscall(SYS_readlinkat, -1, "/proc/self/exe", &letter, 1) < 0 && errno == ENOENT &&
           syscall(SYS_newfstatat, -1, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink <= 4;
}

static uint64_t tick_interval(void)
{
    return max_size(settings.options.decay / ROUTER_TICKS_PER_DECAY, SHORTEST_PAUSE);
}

static void do_round(void)
{
    size_t shortfall = pressure_shortfall(0, pressure_is_possible());
    if (shortfall != 0)
        heap_release(RELEASE_PRESSURE, shortfall);
    if (sys_now() >= next_tick) {
        next_tick = sys_now() + tick_interval();
        finished = !heap_tick();
    } else if (shelves_are_open()) {
        heap_close_shelves();
    }
}

static void *run(void *unused)
{
    STORE(thread_id, sys_thread_id());
    syscall(SYS_prctl, PR_SET_NAME, "tarn-decay", 0L, 0L, 0L);
    STORE(running, true);
    next_tick = 0;
    finished = false;
    for (uint64_t pause = SHORTEST_PAUSE; !finished;) {
        syscall(SYS_futex, &stopping, FUTEX_WAIT_PRIVATE, 0,
                &(struct timespec){.tv_nsec = (long)pause}, NULL, 0);
        if (LOAD(stopping) != 0 || is_last_thread()) {
            STORE(running, false);
            STORE(alive, false);
            break;
        }
        sys_run_apart(do_round);
        pause = min_size(excess(next_tick, sys_now()),
                         pressure_is_possible() ? PAUSE_UNDER_A_LIMIT : LONGEST_PAUSE);
    }
    /* The last thread runs the exit handlers, which must be open to signals. */
    if (is_last_thread())
        pthread_sigmask(SIG_SETMASK, &starter_signals, NULL);
    return unused;
}

static void join(void)
{
    if (!joinable)
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    joinable = false;
}

static void create(void)
{
    static bool warned;
    STORE(alive, true);
    int error = pthread_create(&thread, NULL, run, NULL);
    joinable = error == 0;
    if (error == 0)
        return;

    /* With nobody to release it later, it goes now. */
    heap_release(RELEASE_TRIM, 0);
    STORE(alive, false);
    if (!warned)
        log_line("cannot start the decay thread (%s); idle memory goes back at once",
                 error_text(error));
    warned = true;
}

void decay_start(void)
{
    deferred = deferrals != 0;
    if (deferred || LOAD(process) != getpid()) /* a vfork child has the wrong pid */
        return;
    /* The thread inherits this mask, and no handler that forks can run under the lock. */
    int saved = errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* Whoever holds the lock is starting the thread, or forking and then looks at this flag. */
    __atomic_store_n(&start_was_missed, true, __ATOMIC_SEQ_CST);
    if (pthread_mutex_trylock(&lock) == 0) {
        STORE(start_was_missed, false);
        if (!LOAD(alive)) {
            join();
            starter_signals = before;
            create();
        }
        pthread_mutex_unlock(&lock);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

bool decay_is_wanted(size_t idle)
{
    settled = min_size(settled, idle);
    return idle - settled > DECAY_WORTHWHILE && !LOAD(alive) &&
           settings.options.decay != DECAY_NEVER;
}

size_t decay_allowance(size_t idle)
{
    bool is_unbounded = LOAD(running) || settings.options.decay == DECAY_NEVER;
    return is_unbounded ? SIZE_MAX : excess(settled + DECAY_WORTHWHILE, idle);
}

bool decay_is_running(void)
{
    return LOAD(running);
}

void decay_settle(size_t idle)
{
    STORE(running, false);
    settled = idle;
    STORE(start_was_missed, false);
    STORE(alive, false);
}

void decay_defer_start(void)
{
    deferrals++;
}

void decay_allow_start(void)
{
    if (--deferrals == 0 && deferred)
        decay_start();
}

static void before_fork(void)
{
    /* Not from a signal handler that interrupted tarn: the thread may be waiting for this one. */
    locked_for_fork = heap_enter();
    if (!locked_for_fork)
        return;
    heap_leave();
    pthread_mutex_lock(&lock);
    if (!joinable)
        return;
    STORE(stopping, 1);
    syscall(SYS_futex, &stopping, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    join();
    sys_await_thread_gone(LOAD(thread_id));
    STORE(stopping, 0);
}

static void after_fork_in_parent(void)
{
    if (!locked_for_fork)
        return;
    pthread_mutex_unlock(&lock);
    if (__atomic_load_n(&start_was_missed, __ATOMIC_SEQ_CST))
        decay_start();
}

void decay_forget_thread(void)
{
    if (process == 0)
        return;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    process = getpid();
    joinable = false;
    alive = false;
    running = false;
    stopping = 0;
}

void decay_init(void)
{
    /* Starting and joining a thread use the next allocator, so these handlers must run before its
     * own do, which means being registered after it has started. */
    void *volatile block = malloc(1);
    free(block);
    if (pthread_atfork(before_fork, after_fork_in_parent, decay_forget_thread) == 0)
        STORE(process, getpid());
}
