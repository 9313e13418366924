/* Which NUMA node each chunk of a workspace has its pages on, and when to give those up.
 *
 * A page lies where it was first touched. A chunk that is lent to threads of one other node several
 * times in a row is dropped, so that its next touch is local. Dropping it on every change of node
 * would cost more in faults than remote pages do. Only chunks that a buffer covers whole count, so
 * each has one user at a time, and no lock is needed. */
#pragma once

#include "base/arith.h"

#define HOMES_CHUNK (2 * MIB)
#define HOMES_PATIENCE 8

/* All zero knows nothing. Beyond 64 GiB, chunks share entries, which can only misjudge one. */
struct homes {
    uint32_t chunks[32768];
};

typedef void homes_drop(void *context, size_t offset, size_t size);

/* Notes that a buffer, whose contents do not matter yet, goes to a thread on `node`. */
void homes_lend(struct homes *homes, size_t offset, size_t size, unsigned node, homes_drop *drop,
                void *context);

/* Notes that free pages were moved to another offset. */
void homes_move(struct homes *homes, size_t to, size_t from, size_t size);
