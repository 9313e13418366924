/* Work that a child process does, and its last result. Whatever the work meets, be it a damaged
 * recording, a process that hangs or a lack of memory, the server neither ends, waits nor grows.
 * Times are monotonic nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct job {
    /* In the child: writes to stdout and returns an exit status, after one line if it fails. */
    int (*work)(const void *context);
    const void *context;
    unsigned most_seconds;
    unsigned rest;     /* a result is used for so many times the processor time that it took */
    struct job *input; /* or NULL; the work reads its result, which is worth a brief wait */

    pid_t child;        /* 0 if there is none */
    bool was_given_up;  /* the child is killed, but may be stuck in the kernel */
    int output, errors; /* the child's files */
    uint64_t started, stale_at;

    bool has_result;
    int result;        /* a file, if it has one */
    char failure[512]; /* or else why not */
};

/* Starts the child if the result is stale. Returns whether a new one is on its way. */
bool job_refresh(struct job *job);

static inline bool job_is_running(const struct job *job)
{
    return job->child != 0 && !job->was_given_up;
}

/* Takes the result of a child that has ended, and gives up on one that is late. */
void job_check(struct job *job);
