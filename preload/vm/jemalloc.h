/* The private jemalloc, which serves spills and, with --small jemalloc, the small blocks too. It is
 * deaf to the host's settings, and does nothing until first used. */
#pragma once

#include "os/allocator.h"
#include "vm/region.h"

/* The hooks for spills, which are purged when freed. */
void *jemalloc_spill(size_t size, size_t alignment);
void jemalloc_unspill(void *data);

/* Moves jemalloc into this region, before its first use, and returns its functions, or NULL. */
const struct allocator *jemalloc_serve_small(struct region region);

extern HIDDEN struct region jemalloc_region;

/* Whether a block is from jemalloc_serve_small's allocator, given that it is no spill. */
static inline bool jemalloc_owns(const void *data)
{
    return region_holds(&jemalloc_region, data);
}

/* Its fork handlers, which run inside all of tarn's locks. */
void jemalloc_before_fork(void);
void jemalloc_after_fork(bool in_child);
