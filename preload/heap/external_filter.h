/* A filter over the addresses of routed buffers outside the workspace: spills, and observed and
 * guarded buffers. It spares the small blocks' frees the lock. The heap's lock guards changes. */
#pragma once

#include "os/sys.h"

#define STRAYS_FILTER_BITS 16

extern __attribute__((visibility("hidden"))) uint8_t strays_filter[1 << STRAYS_FILTER_BITS];

static inline uint8_t *strays_counter(const void *data)
{
    return &strays_filter[scramble((uintptr_t)data) >> (64 - STRAYS_FILTER_BITS)];
}

/* Also true of the last few that were removed, so that a double free is noticed. */
static inline bool strays_may_hold(const void *data)
{
    return LOAD(*strays_counter(data)) != 0;
}

void strays_suspect_all(void);
void strays_add(const void *data);
void strays_remove(const void *data);

/* Whether this was a stray of late, and its memory is gone, so that it can be nobody's block. */
bool strays_was_freed(const void *data);
