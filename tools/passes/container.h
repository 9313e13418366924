/* The memory limit that a container would need for the recorded processes; of several containers,
 * the one that needs most. */
#pragma once

#include "model/model.h"

#define CONTAINER_HEADROOM_PERCENT 15
#define LIMIT_STEP (8 * MIB)

#define CONTAINER_SHARING_NOTE \
    "That counts once what workers share. If they rewrote it all, they would need %lu MiB."

struct container {
    uint64_t need;  /* resident bytes; 0 if the recording has no sample */
    uint64_t limit; /* with some to spare, rounded up */

    /* The limit if forked processes shared nothing, or 0 if they share little. */
    uint64_t unshared_limit;
};

/* `footprints` has a predicted peak for each process, or is NULL for the recorded ones. */
struct container container_of(const struct model *model, const uint64_t *footprints);

uint64_t container_limit_for(uint64_t need);

/* The resident bytes of a process's buffers, live or idle, at their peak. */
uint64_t container_routed_need(const struct process *process);
