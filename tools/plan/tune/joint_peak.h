/* The most that several processes hold at one time. The sum of their own peaks cannot stand in for
 * it: a process that keeps its memory while idle raises the one and not the other. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

/* It starts zeroed. */
struct joint_peak {
    ARRAY(struct level_change {
        uint64_t slot;
        int64_t bytes;
    })
    changes;

    /* Of the process that is being added. */
    uint64_t slot;
    uint64_t level;
    uint64_t highest; /* within the slot */
    uint64_t counted; /* the sum of its changes so far */
};

/* Adds one process after the other, each in order of time, which is on a common clock. */
void joint_peak_note(struct joint_peak *joint, uint64_t time, uint64_t bytes);
void joint_peak_end_process(struct joint_peak *joint, uint64_t time);

/* Also frees it. */
uint64_t joint_peak_finish(struct joint_peak *joint);
