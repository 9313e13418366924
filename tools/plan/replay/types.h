/* The types that a recording has defined so far, as the router is given them. */
#pragma once

#include "util/event.h"
#include "util/memory.h"

/* It starts zeroed. Free `by_id.items`. */
struct recorded_types {
    ARRAY(struct tarn_type) by_id;
};

/* Takes a TYPE event. */
static inline void recorded_types_add(struct recorded_types *types, const struct event *event)
{
    *ARRAY_AT(types->by_id, event->record.type.id) = event->type;
}

/* The id if it names a type of this size, or else 0. */
static inline uint64_t recorded_types_check(const struct recorded_types *types, uint64_t id,
                                            uint64_t size)
{
    return id < types->by_id.count && types->by_id.items[id].size == size ? id : 0;
}

/* The type of that id, or else bytes. */
static inline void recorded_types_describe(const struct recorded_types *types, uint64_t id,
                                           uint64_t size, uint64_t alignment,
                                           struct tarn_type *type)
{
    if (recorded_types_check(types, id, size) != 0)
        *type = types->by_id.items[id];
    else
        type_init_bytes(type, size, 0);
    type->alignment = alignment;
}
