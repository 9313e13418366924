/* A position in a side, counted row-major, with its offset in bytes. */
#pragma once

#include "relayout/axes.h"

struct cursor {
    const struct side *side;
    size_t index[TARN_MAX_RANK];
    ptrdiff_t offset;
};

static inline struct cursor cursor_at(const struct side *side, size_t position)
{
    struct cursor cursor = {.side = side};
    for (size_t at = 0; at < side->rank; at++) {
        cursor.index[at] = position % side->extents[at];
        cursor.offset += (ptrdiff_t)cursor.index[at] * side->strides[at];
        position /= side->extents[at];
    }
    return cursor;
}

static inline size_t cursor_left_in_row(const struct cursor *cursor)
{
    return cursor->side->extents[0] - cursor->index[0];
}

/* Moves on by at most the rest of the row. */
static inline void cursor_advance(struct cursor *cursor, size_t steps)
{
    const struct side *side = cursor->side;
    for (size_t at = 0; at < side->rank; at++, steps = 1) {
        if (cursor->index[at] + steps < side->extents[at]) {
            cursor->index[at] += steps;
            cursor->offset += (ptrdiff_t)steps * side->strides[at];
            return;
        }
        cursor->offset -= (ptrdiff_t)cursor->index[at] * side->strides[at];
        cursor->index[at] = 0;
    }
}
