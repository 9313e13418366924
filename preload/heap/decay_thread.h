/* The thread that does the heap's timed work, so that memory goes back in a process that makes no
 * further calls. It knows nothing of that work.
 *
 * A thread changes what a program sees. So this one exists only while it has work, takes no
 * signals, is stopped before a fork, and does not outlive the program's threads. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "os/sys.h"

#define DECAY_SHORTEST_PAUSE (10 * NS_PER_MS)

/* It starts zeroed, but for the two functions. */
struct decay_thread {
    /* Returns the pause before the next round, of less than a second. The thread ends after a round
     * that has called decay_thread_retire, which it learns from a pause of 0. */
    uint64_t (*round)(struct decay_thread *decay, bool is_first);
    void (*on_failure)(struct decay_thread *decay); /* no thread could be started */

    /* Atomic. While it is running, it has another round to come, or a fork takes its place. */
    bool is_alive;
    bool is_running; /* unlike `is_alive`, never set for a thread that fails to start */
    bool start_was_missed;
    uint32_t stopping; /* a futex */
    pid_t process;     /* 0 until threads may start */
    pid_t thread_id;

    pthread_mutex_t lock; /* guards the rest; held across a fork, and before any other lock */
    bool is_joinable;
    bool warned;
    pthread_t thread;
    sigset_t starter_signals;
};

/* Lets threads start in this process, and forgets any of its parent's. */
void decay_thread_enable(struct decay_thread *decay);

/* Outside tarn. Does nothing if the thread is alive. */
void decay_thread_start(struct decay_thread *decay);

/* Ends its pause, if it is in one. */
void decay_thread_wake(struct decay_thread *decay);

/* Under the heap's lock: the thread is about to end, or has been stopped. */
void decay_thread_retire(struct decay_thread *decay);

/* Between these, which nest, the calling thread starts no thread. */
void decay_thread_defer_start(void);
void decay_thread_allow_start(struct decay_thread *decay);

/* Whether the calling thread is outside such a pair. */
bool decay_thread_may_start(void);

/* Outside tarn. Between these there is no thread, and none starts. */
void decay_thread_suspend(struct decay_thread *decay);
void decay_thread_resume(struct decay_thread *decay);
