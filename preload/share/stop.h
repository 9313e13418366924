/* Stops every other thread of the process, runs a function, and lets them go on.
 *
 * A thread cannot trace its own process. So a tracer is cloned for each stop: a process of its own
 * in the same address space, with no exit signal, which wait() therefore passes over. A traced
 * thread stops only on its way back to the program, so none is left inside a system call. The
 * tracer runs the function itself: however it dies, no thread goes on while the function does.
 *
 * For one caller at a time, with all signals blocked. */
#pragma once

#include "os/sys.h"

enum stop_result {
    STOP_DONE,
    STOP_LATE,    /* a thread did not stop in time */
    STOP_REFUSED, /* ptrace is forbidden, or a debugger is attached */
    STOP_FAILED   /* there was no tracer, or it was killed, perhaps halfway through the function */
};

/* Whether a system call filter lets a process call ptrace and live. It tries that in a child. */
bool stop_is_survivable(void);

/* The caller runs on, and so does `spared`, which must touch nothing of the program's meanwhile.
 * `work` may take no lock. It has ended, or will never run, when this returns. */
enum stop_result stop_threads(pid_t spared, uint64_t patience, void (*work)(void *context),
                              void *context);

/* After each stop, with no lock held: waits for the tracer, which still sees to late threads. */
void stop_finish(void);
