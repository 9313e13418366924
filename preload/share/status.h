/* What /proc tells of a thread, as far as sharing cares. */
#pragma once

#include "os/sys.h"

struct status {
    bool has_ended;
    uint64_t threads;
    uint64_t tracer;
    uint64_t filters; /* of system calls */
    uint64_t locked, pinned;
    uint64_t pending, blocked; /* signals: those sent to the process, and the thread's mask */
};

uint64_t status_parse_hex(struct slice text);

/* Sets errno on failure. */
bool status_read(pid_t process, pid_t thread, struct status *status);
