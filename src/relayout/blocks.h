/* Transposes one large plane in blocks that fit the first cache.
 *
 * A transpose writes a little to each of many rows. If their pitch is near a multiple of a large
 * power of two, they evict each other; if they are misaligned, they cannot be streamed. Such blocks
 * are built in a stage on the stack, which has neither fault, and drained in long aligned runs. */
#pragma once

#include "relayout/kernels/set.h"

/* Whether the plane is too large for one call of a kernel. */
bool blocks_needed(const struct plane *plane);

/* A caller that asks for streamed stores needs a set that has them, and must fence them. */
void blocks_run(const struct plane *plane, const struct kernels *set, bool streams, char *to,
                const char *from);

/* For planes too small to be worth a call each: loops innermost over a block of the batch. */
void blocks_run_batch(const struct plane *plane, struct axis batch, char *to, const char *from);
