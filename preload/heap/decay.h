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

/* Under the heap's lock: the thread is about to end, and leaves this much idle. */
void decay_settle(size_t idle);

/* Between these, which nest, the calling thread starts no thread. */
void decay_defer_start(void);
void decay_allow_start(void);

/* For a fork that ran no handlers. */
void decay_forget_thread(void);
