/* Calls that only --share watches. Each then does what it would have done. */
#include <sched.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "interpose/next.h"
#include "share/resume.h"
#include "share/sharing.h"

EXPORT int listen(int socket, int backlog)
{
    if (LOAD(sharing_is_on))
        sharing_expect_request();
    return NEXT(listen)(socket, backlog);
}

static int note_connection(int connection)
{
    if (connection >= 0 && LOAD(sharing_is_on))
        sharing_note_request();
    return connection;
}

EXPORT int accept(int socket, __SOCKADDR_ARG peer, socklen_t *length)
{
    return note_connection(NEXT(accept)(socket, peer, length));
}

EXPORT int accept4(int socket, __SOCKADDR_ARG peer, socklen_t *length, int flags)
{
    return note_connection(NEXT(accept4)(socket, peer, length, flags));
}

static void begin_wait(const struct epoll_event *events, int timeout)
{
    resume_timed_wait.deadline = sys_now() + (uint64_t)timeout * NS_PER_MS;
    STORE(resume_timed_wait.events, events);
}

static int end_wait(int result)
{
    resume_timed_wait.events = NULL;
    return result;
}

EXPORT int epoll_wait(int set, struct epoll_event *events, int most, int timeout)
{
    if (!LOAD(sharing_is_on))
        return NEXT(epoll_wait)(set, events, most, timeout);
    begin_wait(timeout > 0 ? events : NULL, timeout);
    return end_wait(NEXT(epoll_wait)(set, events, most, timeout));
}

EXPORT int epoll_pwait(int set, struct epoll_event *events, int most, int timeout,
                       const sigset_t *mask)
{
    if (!LOAD(sharing_is_on))
        return NEXT(epoll_pwait)(set, events, most, timeout, mask);
    begin_wait(timeout > 0 ? events : NULL, timeout);
    return end_wait(NEXT(epoll_pwait)(set, events, most, timeout, mask));
}

/* Such a child writes to the process's memory, but is none of the threads that a stop finds. */
EXPORT int clone(int (*run)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_id = va_arg(rest, pid_t *);
    void *storage = va_arg(rest, void *);
    pid_t *child_id = va_arg(rest, pid_t *);
    va_end(rest);
    if ((flags & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM)
        sharing_forbid("it has cloned a process that uses the same memory");
    return NEXT(clone)(run, stack, flags, argument, parent_id, storage, child_id);
}
