/* The private jemalloc, which serves spills. It is deaf to the host's settings, and does nothing
 * until first used. */
#pragma once

#include "os/sys.h"

/* The hooks for spills, which are purged when freed. */
void *jemalloc_spill(size_t size, size_t alignment);
void jemalloc_unspill(void *data);

/* Its fork handlers, which run inside all of tarn's locks. */
void jemalloc_before_fork(void);
void jemalloc_after_fork(bool in_child);
