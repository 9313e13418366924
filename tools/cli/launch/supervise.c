/* Runs a command as a child, and stands in for it: signals go to it, and its status comes back. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch/launch.h"

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A terminal signals the whole foreground group, but its hang-up goes to the session's leader. */
static bool child_has_it(const siginfo_t *info, pid_t child)
{
    int number = info->si_signo;
    if (info->si_code != SI_KERNEL)
        return number == SIGCHLD || info->si_pid == child;
    if (getpgid(child) != getpgrp())
        return false;
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop(number);
}

/* The shell watches this process, and takes the terminal back only once it stops too. */
static void stop_self(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static int forward_until_exit(pid_t child, const sigset_t *all)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(all, &info) < 0)
            continue;
        if (!child_has_it(&info, child)) {
            if (info.si_code == SI_QUEUE)
                sigqueue(child, info.si_signo, info.si_value);
            else
                kill(child, info.si_signo);
        }
        if (is_stop(info.si_signo))
            stop_self(info.si_signo);
    }
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Whoever is at the other end of a pipe must see it close when the command closes it. */
static void keep_only_stderr(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
}

int supervise(char **command, struct monitor *monitor, bool *started)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    /* An inherited SIG_IGN would discard the child's status. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    *started = false;
    int failure[2];
    pid_t parent = getpid();
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        log_line("cannot start %s: %s", command[0], strerror(errno));
        return STATUS_FAILED;
    }
    if (child == 0) {
        /* SIGKILL cannot be forwarded in any other way. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(STATUS_FAILED);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        int status = launch_exec(command);
        _exit(write(failure[1], "", 1) == 1 ? status : STATUS_FAILED);
    }
    char byte;
    close(failure[1]);
    *started = read(failure[0], &byte, 1) == 0;
    keep_only_stderr();
    monitor_start(monitor);
    return forward_until_exit(child, &all);
}
