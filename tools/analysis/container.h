/* The memory limit that a container would need for the recorded processes. */
#pragma once

#include "analysis/analysis.h"

#define CONTAINER_HEADROOM_PERCENT 15

struct container {
    uint64_t need;  /* resident bytes; 0 if the recording has no sample */
    uint64_t limit; /* with the headroom, rounded up */
};

/* `footprints` has a predicted peak for each process, or is NULL for the recorded ones. */
struct container container_of(const struct analysis *analysis, const uint64_t *footprints);

/* The resident bytes of a process's buffers, live or idle, at their peak. */
uint64_t container_routed_need(const struct process *process);
