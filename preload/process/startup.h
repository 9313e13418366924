/* Sets the interposer up, once: at its constructor, or at a big request that comes before. */
#pragma once

#include "os/sys.h"

/* Whether buffers can be routed. False during the set-up itself, and for good if that failed. */
bool startup_ready(void);

extern HIDDEN enum startup_state {
    STARTUP_NOT_BEGUN,
    STARTUP_RUNNING,
    STARTUP_READY,
    STARTUP_FAILED
} startup_state;
