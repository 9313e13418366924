#include "cli/serve/job.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "live/survey.h"

#define LONGEST_REST (600 * NS_PER_SECOND)

/* The server has few descriptors, and the kernel gives out the lowest. */
#define MOST_DESCRIPTORS 512

static _Noreturn void run_child(const struct job *job)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(job->output, STDOUT_FILENO);
    dup2(job->errors, STDERR_FILENO);
    /* A connection stays open for as long as any process has it. */
    for (int descriptor = STDERR_FILENO + 1; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (job->input == NULL || !job->input->has_result || descriptor != job->input->result)
            close(descriptor);
    survey_give_way();
    _exit(job->work(job->context));
}

static void drop_result(struct job *job)
{
    if (job->has_result)
        close(job->result);
    job->has_result = false;
}

bool job_refresh(struct job *job)
{
    if (job->child != 0 || clock_now() < job->stale_at)
        return job_is_running(job);
    job->output = memfd_create("answer", MFD_CLOEXEC);
    job->errors = memfd_create("errors", MFD_CLOEXEC);
    pid_t child = job->output >= 0 && job->errors >= 0 ? fork() : -1;
    if (child == 0)
        run_child(job);
    if (child < 0) {
        snprintf(job->failure, sizeof job->failure, "tarn: cannot start a process: %s\n",
                 strerror(errno));
        drop_result(job);
        close(job->output);
        close(job->errors);
        return false;
    }
    job->child = child;
    job->started = clock_now();
    return true;
}

static void take_result(struct job *job, int status)
{
    drop_result(job);
    job->has_result = status == 0;
    job->result = job->output;
    if (job->has_result)
        return;
    close(job->output);
    ssize_t length = pread(job->errors, job->failure, sizeof job->failure - 1, 0);
    job->failure[length > 0 ? length : 0] = '\0';
    if (job->was_given_up)
        snprintf(job->failure, sizeof job->failure, "tarn: the answer took over %u seconds\n",
                 job->most_seconds);
    else if (WIFSIGNALED(status))
        snprintf(job->failure, sizeof job->failure, "tarn: the work was ended by a signal: %s\n",
                 strsignal(WTERMSIG(status)));
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

void job_check(struct job *job)
{
    int status;
    struct rusage usage;
    if (job->child != 0 && wait4(job->child, &status, WNOHANG, &usage) == job->child) {
        if (!job->was_given_up)
            take_result(job, status);
        close(job->errors);
        uint64_t cost = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
        job->stale_at = clock_now() + min_size(cost * job->rest, LONGEST_REST);
        job->child = 0;
        job->was_given_up = false;
    } else if (job_is_running(job) &&
               clock_now() > job->started + job->most_seconds * NS_PER_SECOND) {
        kill(job->child, SIGKILL);
        job->was_given_up = true;
        take_result(job, -1);
    }
}
