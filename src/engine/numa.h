/* Which NUMA node each chunk of the workspace has its pages on, and when to give those up.
 *
 * A page lies where it was first touched. A chunk that is lent to threads of one other node several
 * times in a row is dropped, so that its next touch is local. Dropping it on every change of node
 * would cost more in faults than remote pages do. Only chunks that a buffer covers whole count, so
 * each has one user at a time, and no lock is needed. */
#pragma once

#include "base/arith.h"

#define NUMA_CHUNK (2 * MIB)
#define NUMA_PATIENCE 8

/* It starts zeroed. Beyond 64 GiB, chunks share entries, which can only misjudge one. */
struct numa {
    uint32_t chunks[32768];
};

/* Notes that the chunk at this offset goes to a thread on `node`. Returns whether to drop it. */
bool numa_lend(struct numa *numa, size_t offset, unsigned node);

/* Notes that free pages were moved to another offset. */
void numa_move(struct numa *numa, size_t to, size_t from, size_t size);
