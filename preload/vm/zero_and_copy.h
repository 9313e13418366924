/* Zeroing, copying and touching buffers without making sparse ones resident. Callers own the
 * memory, and hold no lock. */
#pragma once

#include "engine/extents.h"

/* Zeroes whole pages of the workspace. */
void contents_zero(char *data, size_t size);

/* Trades recycled pages of the workspace for fresh, small ones. Leaves errno alone. */
void contents_freshen(char *data, size_t size);

/* Copies for a realloc. `dirty` is the part of the target that may not be zero. The source's
 * contents are lost. If `may_remap`, a very big buffer's pages move instead. */
void contents_move(char *target, struct extent dirty, char *source, size_t size, bool may_remap);

/* Faults pages in for writing without changing them, so they may hold live buffers. */
void contents_touch(char *data, size_t size);
