/* A counting filter over the addresses of the heap's buffers outside the workspace, such as spills.
 * It spares the frees of small blocks the lock. The heap's lock guards changes. */
#pragma once

#include "os/sys.h"

#define EXTERNAL_FILTER_BITS 16

/* It starts zeroed. */
struct external_filter {
    const void *recent[64]; /* the last that were removed */
    size_t removals;
    uint8_t counters[1 << EXTERNAL_FILTER_BITS];
};

static inline size_t external_filter_index(const void *data)
{
    return scramble((uintptr_t)data) >> (64 - EXTERNAL_FILTER_BITS);
}

/* Also true of the last few that were removed, so that a double free is noticed. */
static inline bool external_filter_may_hold(const struct external_filter *filter, const void *data)
{
    return LOAD(filter->counters[external_filter_index(data)]) != 0;
}

void external_filter_add(struct external_filter *filter, const void *data);
void external_filter_remove(struct external_filter *filter, const void *data);

/* Whether this was removed of late, and its memory is gone, so that it can be nobody's block. */
bool external_filter_was_freed(const struct external_filter *filter, const void *data);
