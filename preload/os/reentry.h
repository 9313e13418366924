/* Marks a thread as inside tarn. A call that comes meanwhile, from a signal handler or from what
 * tarn itself called, finds the mark and must not wait for a lock that this thread may hold.
 *
 * Entering also notices a fork that ran no handlers, as _Fork and a raw clone do. */
#pragma once

#include "os/sys.h"

/* A signal handler that has waited for a lock in vain says so, for the next one. */
#define REENTRY_STUCK 2
extern HIDDEN THREAD_LOCAL uint8_t reentry_is_inside;

/* On a page that the kernel wipes in a child. Whoever has dealt with a fork sets it again. */
extern HIDDEN bool *reentry_is_same_process;

/* Set for good once such a fork was noticed. Other libraries' locks may be held for ever then. */
extern HIDDEN bool reentry_has_caught_up;

/* `catch_up` runs at an entry that finds the page wiped. If it fails, the thread stays inside. */
bool reentry_watch_forks(bool (*catch_up)(void));

/* These save and restore errno. After false, there is nothing to leave. */
bool reentry_enter(void);
void reentry_leave(void);

static inline void reentry_mark(bool is_inside)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    reentry_is_inside = is_inside;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* For a fast path, which keeps errno by itself, can decline, and leaves by reentry_mark. */
static inline bool reentry_try_enter(void)
{
    if (reentry_is_inside || !*reentry_is_same_process)
        return false;
    reentry_mark(true);
    return true;
}
