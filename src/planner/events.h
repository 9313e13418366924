/* The starts and ends of the caller's buffers, in order of time. */
#pragma once

#include "planner/budget.h"
#include "planner/sort.h"
#include "tarn.h"

struct events {
    struct keyed *all; /* at one time, ends come first */
    size_t count;
};

static inline bool takes_room(const tarn_pack_buffer *buffer)
{
    return buffer->size != 0 && buffer->lower < buffer->upper;
}

static inline bool event_is_start(struct keyed event)
{
    return (event.index & 1) != 0;
}

static inline uint32_t event_buffer(struct keyed event)
{
    return event.index >> 1;
}

/* Checks the buffers, and lists the events of those that take room. Whatever it returns, the caller
 * gives `all` to budget_free. */
tarn_status events_list(struct events *events, const tarn_pack_buffer *buffers, size_t count,
                        struct budget *budget);

/* The work of tarn_pack_check. It shares nothing with the ways of packing but the events. */
tarn_status events_check(const struct events *events, const tarn_pack_buffer *buffers, size_t count,
                         const size_t *offsets, size_t *height, struct budget *budget);
