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

/* A counter that has reached its maximum stays there. */
static inline void external_filter_count(struct external_filter *filter, const void *data,
                                         int change)
{
    uint8_t *counter = &filter->counters[external_filter_index(data)];
    if (*counter != UINT8_MAX)
        STORE(*counter, (uint8_t)(*counter + change));
}

static inline void external_filter_remove(struct external_filter *filter, const void *data)
{
    const void **oldest = &filter->recent[filter->removals++ % COUNT_OF(filter->recent)];
    if (*oldest != NULL)
        external_filter_count(filter, *oldest, -1);
    *oldest = data;
}

/* Whether this was removed of late, and its memory is gone, so that it can be nobody's block. */
static inline bool external_filter_was_freed(const struct external_filter *filter, const void *data)
{
    for (size_t index = 0; data != NULL && index < COUNT_OF(filter->recent); index++) {
        if (filter->recent[index] == data)
            return !sys_readable((uintptr_t)data);
    }
    return false;
}
