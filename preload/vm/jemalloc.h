/* The private jemalloc, which serves spills and, with --small jemalloc, the small blocks too. It is
 * deaf to the host's settings, and does nothing until first used. */
#pragma once

#include "process/fast_path.h"
#include "vm/region.h"

/* Spills are zeroed, and purged when freed. The second is a chore, under the heap's lock. */
void *jemalloc_spill(size_t size, size_t alignment);
void jemalloc_unspill(void *data, size_t size);

/* Moves jemalloc into a region of its own, before its first use, and returns its functions. NULL if
 * that fails. */
const struct allocator *jemalloc_serve_small(void);

extern struct region jemalloc_region;

/* Whether a block is from jemalloc_serve_small's allocator, given that it is no spill. */
static inline bool jemalloc_owns(const void *data)
{
    return region_holds(&jemalloc_region, data);
}

/* Its fork handlers, which run inside the heap's lock and the chores'. */
void jemalloc_before_fork(void);
void jemalloc_after_fork(bool in_child);
