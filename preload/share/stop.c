#include "share/stop.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "share/folder.h"
#include "share/resume.h"
#include "share/status.h"

#define MOST_THREADS 8192

/* A thread that goes on without the tracer may see EINTR, so a late one is worth waiting for. */
#define PATIENCE_WITH_LATE_THREADS NS_PER_SECOND
#define PATIENCE_WITH_TRACER_SECONDS 2
#define PATIENCE_WITH_FIRST_THREAD (100 * NS_PER_MS)

enum stage {
    STAGE_OVER, /* also set by the kernel, as the tracer dies */
    STAGE_CLONED,
    STAGE_ALLOWED
};

struct tracee {
    pid_t id;
    int signal; /* that it was about to take */
    bool was_interrupted;
    enum {
        TRACEE_RUNNING,
        TRACEE_STOPPED,
        TRACEE_GONE
    } state;
};

static struct {
    uint32_t stage; /* a futex */
    enum stop_result result;
    pid_t process, caller, spared, tracer;
    uint64_t patience;
    void (*work)(void *context);
    void *context;

    /* The tracer's own. */
    size_t count;
    struct tracee tracees[MOST_THREADS];
    _Alignas(64) char stack[64 * KIB];
} stop;

static void set_stage(enum stage stage)
{
    STORE(stop.stage, stage);
    syscall(SYS_futex, &stop.stage, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* ---- In the tracer ---- */

static bool has_ended(pid_t thread)
{
    struct status status;
    return status_read(stop.process, thread, &status) ? status.has_ended
                                                      : errno == ENOENT || errno == ESRCH;
}

static enum stop_result seize(pid_t thread)
{
    if (thread == stop.caller || thread == stop.spared)
        return STOP_DONE;
    for (size_t index = 0; index < stop.count; index++) {
        if (stop.tracees[index].id == thread && stop.tracees[index].state != TRACEE_GONE)
            return STOP_DONE;
    }
    if (stop.count == MOST_THREADS)
        return STOP_LATE;
    if (syscall(SYS_ptrace, PTRACE_SEIZE, thread, 0L, 0L) != 0)
        return errno == ESRCH || has_ended(thread) ? STOP_DONE : STOP_REFUSED;
    stop.tracees[stop.count++] = (struct tracee){.id = thread};
    syscall(SYS_ptrace, PTRACE_INTERRUPT, thread, 0L, 0L);
    return STOP_DONE;
}

static bool seize_listed(int thread, void *result)
{
    return (*(enum stop_result *)result = seize(thread)) != STOP_DONE;
}

/* The stop is left unreaped: the kernel then delivers its signal even if the tracer dies. */
static void look_at(struct tracee *tracee)
{
    siginfo_t news = {0};
    int options = WSTOPPED | WEXITED | WNOHANG | __WALL;
    if (syscall(SYS_waitid, P_PID, tracee->id, &news, options | WNOWAIT, NULL) != 0) {
        tracee->state = TRACEE_GONE;
    } else if (news.si_pid != 0 && news.si_code != CLD_TRAPPED) {
        syscall(SYS_waitid, P_PID, tracee->id, &news, options, NULL);
        tracee->state = TRACEE_GONE;
    } else if (news.si_pid != 0) {
        tracee->state = TRACEE_STOPPED;
        tracee->signal = news.si_status >> 8 == 0 ? news.si_status : 0;
        tracee->was_interrupted = resume_prepare(tracee->id);
    }
}

/* Returns how many are still running. */
static size_t look_at_all(void)
{
    size_t running = 0;
    for (struct tracee *tracee = stop.tracees; tracee < stop.tracees + stop.count; tracee++) {
        if (tracee->state == TRACEE_RUNNING)
            look_at(tracee);
        running += tracee->state == TRACEE_RUNNING;
    }
    return running;
}

static bool await_news(uint64_t deadline)
{
    uint64_t left = excess(deadline, sys_now());
    uint64_t signals = UINT64_C(1) << (SIGCHLD - 1);
    struct timespec time = {(long)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
    if (left != 0)
        syscall(SYS_rt_sigtimedwait, &signals, NULL, &time, sizeof signals);
    return left != 0;
}

/* A listing can pass over threads while others end, but the kernel's count cannot. */
static bool are_all_stopped(void)
{
    struct status status;
    if (!status_read(stop.process, stop.process, &status))
        return false;
    size_t known = stop.caller == stop.spared ? 1 : 2;
    bool knows_first = false;
    for (size_t index = 0; index < stop.count; index++) {
        known += stop.tracees[index].state == TRACEE_STOPPED;
        knows_first |= stop.tracees[index].id == stop.process;
    }
    return status.threads == known + (status.has_ended && !knows_first);
}

static enum stop_result stop_all(void)
{
    uint64_t deadline = sys_now() + stop.patience;
    do {
        enum stop_result result = STOP_DONE;
        if (!folder_find_number(stop.process, "task", seize_listed, &result))
            return STOP_FAILED;
        if (result != STOP_DONE)
            return result;
        while (look_at_all() != 0) {
            if (!await_news(deadline))
                return STOP_LATE;
        }
        if (are_all_stopped())
            return STOP_DONE;
    } while (sys_now() < deadline);
    return STOP_LATE;
}

static void release(struct tracee *tracee)
{
    syscall(SYS_ptrace, PTRACE_DETACH, tracee->id, 0L, (long)tracee->signal);
    tracee->state = TRACEE_GONE;
}

static bool has_signal_for_first_thread(void)
{
    struct status status;
    return status_read(stop.process, stop.process, &status) &&
           (status.pending & ~status.blocked) != 0;
}

/* Linux gives the process's signals to its first thread, and Python's sleeps on if another takes
 * one. After a stop, any would. So the first goes on alone until it has taken them. */
static void pass_signals_to_first_thread(void)
{
    struct tracee *first = &stop.tracees[0];
    if (stop.count < 2 || first->id != stop.process || first->state != TRACEE_STOPPED ||
        !has_signal_for_first_thread())
        return;
    release(first);
    uint64_t deadline = sys_now() + PATIENCE_WITH_FIRST_THREAD;
    do
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS / 20}, NULL);
    while (has_signal_for_first_thread() && sys_now() < deadline);
}

/* A signal that the process ignores is not dropped if it is sent to a traced thread, and wakes one
 * that runs. So those whose calls would notice go on last. */
static void release_stopped(bool interrupted_too)
{
    for (struct tracee *tracee = stop.tracees; tracee < stop.tracees + stop.count; tracee++) {
        if (tracee->state == TRACEE_STOPPED && (interrupted_too || !tracee->was_interrupted))
            release(tracee);
    }
}

static int trace(void *unused)
{
    (void)unused;
    /* It ends with its caller, is not stopped with the program's group, and learns of each stop. */
    uint64_t all = UINT64_MAX;
    uint64_t default_action[4] = {0};
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof all);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0L, 0L, 0L);
    syscall(SYS_prctl, PR_SET_NAME, "tarn-tracer", 0L, 0L, 0L);
    syscall(SYS_setpgid, 0, 0);
    /* A caller that has just died can still be found for a moment, so it looks again. */
    do {
        if (syscall(SYS_tgkill, stop.process, stop.caller, 0) != 0)
            return 0;
        syscall(SYS_futex, &stop.stage, FUTEX_WAIT, STAGE_CLONED, &(struct timespec){.tv_sec = 1},
                NULL, 0);
    } while (LOAD(stop.stage) == STAGE_CLONED);

    enum stop_result result = stop_all();
    if (result == STOP_DONE)
        stop.work(stop.context);
    stop.result = result;
    /* From here on, errno is the caller's as well, and neither may rely on it. */
    set_stage(STAGE_OVER);
    uint64_t deadline = sys_now() + PATIENCE_WITH_LATE_THREADS;
    for (bool waits = true; waits;) {
        size_t running = look_at_all();
        pass_signals_to_first_thread();
        release_stopped(false);
        release_stopped(true);
        waits = running != 0 && await_news(deadline);
    }
    return 0;
}

/* ---- In the caller ---- */

/* Yama lets only ancestors trace by default. */
static void allow_tracer(void)
{
    char text[8];
    uint64_t scope;
    if (parse_count(proc_read_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text),
                    &scope) &&
        scope == 1)
        syscall(SYS_prctl, PR_SET_PTRACER, (long)stop.tracer, 0L, 0L, 0L);
}

enum stop_result stop_threads(pid_t spared, uint64_t patience, void (*work)(void *context),
                              void *context)
{
    stop.stage = STAGE_CLONED;
    stop.result = STOP_FAILED;
    stop.process = getpid();
    stop.caller = sys_thread_id();
    stop.spared = spared;
    stop.patience = patience;
    stop.work = work;
    stop.context = context;
    stop.count = 0;
    stop.tracer =
        sys_clone(trace, stop.stack + sizeof stop.stack,
                  CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_CHILD_CLEARTID | CLONE_UNTRACED, NULL,
                  &stop.stage);
    if (stop.tracer < 0)
        return STOP_FAILED;
    allow_tracer();
    uint32_t cloned = STAGE_CLONED;
    __atomic_compare_exchange_n(&stop.stage, &cloned, STAGE_ALLOWED, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    syscall(SYS_futex, &stop.stage, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);

    /* Somebody may have stopped the tracer, and the program with it. */
    uint64_t deadline = sys_now() + PATIENCE_WITH_TRACER_SECONDS * NS_PER_SECOND;
    while (LOAD(stop.stage) != STAGE_OVER) {
        if (sys_now() > deadline)
            syscall(SYS_kill, stop.tracer, SIGKILL);
        syscall(SYS_futex, &stop.stage, FUTEX_WAIT, STAGE_ALLOWED,
                &(struct timespec){.tv_sec = PATIENCE_WITH_TRACER_SECONDS}, NULL, 0);
    }
    return stop.result;
}

void stop_finish(void)
{
    siginfo_t news;
    while (stop.tracer > 0 &&
           syscall(SYS_waitid, P_PID, stop.tracer, &news, WEXITED | WSTOPPED | __WALL, NULL) == 0 &&
           news.si_code == CLD_STOPPED)
        syscall(SYS_kill, stop.tracer, SIGKILL);
    stop.tracer = 0;
}

bool stop_is_survivable(void)
{
    /* Before Linux 5.16, a tracer that is killed this way takes its whole address space along. */
    uint64_t all = UINT64_MAX;
    uint64_t before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    long child = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0) {
        syscall(SYS_prctl, PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        syscall(SYS_ptrace, PTRACE_SEIZE, 0, 0L, 0L);
        syscall(SYS_exit_group, 0);
    }
    int status = -1;
    if (child > 0)
        syscall(SYS_wait4, child, &status, __WALL, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return status == 0;
}
