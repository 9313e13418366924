/* Matches a process of a reading with its recording, and gathers what it held then: its own
 * allocations, and those that it has from the processes that it was forked from. */
#pragma once

#include "model/model.h"

struct held {
    const struct holding *holding;
    unsigned generation; /* 0 for its own, 1 for its parent's, and so on */
    bool is_copy;        /* inherited from a process that still has it, so an own page is a copy */
};

struct lineage {
    const struct process *own;       /* NULL if it has no recording */
    const struct holdings *settings; /* of that or the nearest ancestor's, or NULL */
    ARRAY(struct held) freed;        /* its own buffers that were the last at their addresses */
    ARRAY(struct held) all;          /* by address */
};

/* The recording of the program that ran under this pid at that time, or NULL. */
const struct process *lineage_recording(const struct model *model,
                                        const struct process_reading *process, uint64_t time);

/* Free the items of both lists. */
struct lineage lineage_of(const struct model *model, const struct reading *reading,
                          const struct process_reading *process);
