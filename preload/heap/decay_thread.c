#include "heap/decay_thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "os/log.h"

static THREAD_LOCAL unsigned deferrals;
static THREAD_LOCAL bool deferred;

/* After main has ended in pthread_exit, the process lives until its last thread does. */
static bool is_last_thread(void)
{
    /* Then the first thread is a zombie with no executable, though it still counts as a task. */
    char letter;
    struct stat tasks;
    return syscall(SYS_readlinkat, -1, "/proc/self/exe", &letter, 1) < 0 && errno == ENOENT &&
           syscall(SYS_newfstatat, -1, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink <= 4;
}

static void *run(void *context)
{
    struct decay_thread *decay = context;
    STORE(decay->thread_id, sys_thread_id());
    syscall(SYS_prctl, PR_SET_NAME, "tarn-decay", 0L, 0L, 0L);
    STORE(decay->is_running, true);
    bool is_first = true;
    for (uint64_t pause = DECAY_SHORTEST_PAUSE; pause != 0; is_first = false) {
        syscall(SYS_futex, &decay->stopping, FUTEX_WAIT_PRIVATE, 0,
                &(struct timespec){.tv_nsec = (long)pause}, NULL, 0);
        if (LOAD(decay->stopping) != 0 || is_last_thread()) {
            STORE(decay->is_running, false);
            STORE(decay->is_alive, false);
            break;
        }
        pause = decay->round(decay, is_first);
    }
    /* The last thread runs the exit handlers, which must be open to signals. */
    if (is_last_thread())
        pthread_sigmask(SIG_SETMASK, &decay->starter_signals, NULL);
    return NULL;
}

static void join(struct decay_thread *decay)
{
    if (!decay->is_joinable)
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(decay->thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    decay->is_joinable = false;
}

static void create(struct decay_thread *decay)
{
    STORE(decay->is_alive, true);
    int error = pthread_create(&decay->thread, NULL, run, decay);
    decay->is_joinable = error == 0;
    if (error == 0)
        return;
    decay->on_failure(decay);
    STORE(decay->is_alive, false);
    if (!decay->warned)
        log_line("cannot start the decay thread (%s); idle memory goes back at once",
                 error_text(error));
    decay->warned = true;
}

void decay_thread_start(struct decay_thread *decay)
{
    deferred = deferrals != 0;
    if (deferred || LOAD(decay->process) != getpid()) /* a vfork child has the wrong pid */
        return;
    /* The thread inherits this mask, and no handler that forks can run under the lock. */
    int saved = errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* Whoever holds the lock is starting the thread, or forking and then looks at this flag. */
    __atomic_store_n(&decay->start_was_missed, true, __ATOMIC_SEQ_CST);
    if (pthread_mutex_trylock(&decay->lock) == 0) {
        STORE(decay->start_was_missed, false);
        if (!LOAD(decay->is_alive)) {
            join(decay);
            decay->starter_signals = before;
            create(decay);
        }
        pthread_mutex_unlock(&decay->lock);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

void decay_thread_wake(struct decay_thread *decay)
{
    syscall(SYS_futex, &decay->stopping, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void decay_thread_retire(struct decay_thread *decay)
{
    STORE(decay->is_running, false);
    STORE(decay->start_was_missed, false);
    STORE(decay->is_alive, false);
}

void decay_thread_defer_start(void)
{
    deferrals++;
}

void decay_thread_allow_start(struct decay_thread *decay)
{
    if (--deferrals == 0 && deferred)
        decay_thread_start(decay);
}

bool decay_thread_may_start(void)
{
    return deferrals == 0;
}

void decay_thread_suspend(struct decay_thread *decay)
{
    pthread_mutex_lock(&decay->lock);
    if (!decay->is_joinable)
        return;
    STORE(decay->stopping, 1);
    decay_thread_wake(decay);
    join(decay);
    sys_await_thread_gone(LOAD(decay->thread_id));
    STORE(decay->stopping, 0);
}

void decay_thread_resume(struct decay_thread *decay)
{
    pthread_mutex_unlock(&decay->lock);
    if (__atomic_load_n(&decay->start_was_missed, __ATOMIC_SEQ_CST))
        decay_thread_start(decay);
}

void decay_thread_enable(struct decay_thread *decay)
{
    decay->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    decay->is_joinable = false;
    decay->stopping = 0;
    decay_thread_retire(decay);
    STORE(decay->process, getpid());
}
