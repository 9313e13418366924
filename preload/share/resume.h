/* Hides a stop from a thread that was in a system call.
 *
 * The kernel restarts most calls by itself. But a few fail with EINTR, as epoll_wait does, and a
 * transfer that has made progress returns a short count. The first kind is restarted here, and the
 * second is sent through code that transfers the rest. If a signal handler runs as the thread goes
 * on, the call returns as it would have for that signal. */
#pragma once

#include "os/sys.h"

/* Elsewhere, the kernel has overwritten a call's first argument by the time that it stops. */
#ifdef __x86_64__
#define RESUME_IS_POSSIBLE true
#else
#define RESUME_IS_POSSIBLE false
#endif

/* The thread's epoll_wait, so that a restart waits only for the time that is left. */
extern HIDDEN THREAD_LOCAL struct timed_wait {
    const void *events; /* NULL outside one */
    uint64_t deadline;
} resume_timed_wait;

/* For the tracer of a stopped thread, in the same address space. It takes one step, so the tracer
 * may die at any point. Returns whether the call needed it. */
bool resume_prepare(pid_t thread);
