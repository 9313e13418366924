/* The thread that sends the router its ticks and watches the cgroup, so that memory goes back in a
 * process that makes no further calls.
 *
 * A thread changes what a program sees. So this one exists only while there is idle memory, takes
 * no signals, is stopped before a fork, and does not outlive the program's threads. */
#pragma once

#include "router/router.h"

/* Less idle memory than this is not worth a thread. */
#define DECAY_WORTHWHILE ROUTER_IDLE_WORTH_A_THREAD

/* No thread starts before this. */
void decay_init(void);

/* Under the heap's lock: tells how much could be released, and learns whether to call decay_start
 * after unlocking. */
bool decay_is_wanted(size_t idle);
void decay_start(void);

/* After decay_is_wanted: how much more may go idle before the answer would change. */
size_t decay_allowance(size_t idle);

/* Under the heap's lock: if so, the thread has another round to come, or a fork takes its place. */
bool decay_is_running(void);

/* Under the heap's lock: the thread is about to end, and leaves this much idle. */
void decay_settle(size_t idle);

/* Between these, which nest, the calling thread starts no thread. */
void decay_defer_start(void);
void decay_allow_start(void);

/* For a fork that ran no handlers. */
void decay_forget_thread(void);
