#include "relayout/walk.h"

#include "base/arith.h"
#include "relayout/kernels.h"

struct cursor {
    const struct side *side;
    size_t index[TARN_MAX_RANK];
    ptrdiff_t offset;
};

static struct cursor seek(const struct side *side, size_t position)
{
    struct cursor cursor = {.side = side};
    for (size_t at = 0; at < side->rank; at++) {
        cursor.index[at] = position % side->extents[at];
        cursor.offset += (ptrdiff_t)cursor.index[at] * side->strides[at];
        position /= side->extents[at];
    }
    return cursor;
}

static size_t left_in_row(const struct cursor *cursor)
{
    return cursor->side->extents[0] - cursor->index[0];
}

/* Moves on by at most the rest of the row. */
static void advance(struct cursor *cursor, size_t steps)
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

void walk(const struct side *to_side, char *to, const struct side *from_side, const char *from,
          size_t element, size_t first, size_t count)
{
    struct cursor writing = seek(to_side, first);
    struct cursor reading = seek(from_side, first);
    struct plane run = {element, {1, to_side->strides[0], from_side->strides[0]}, {1, 0, 0}};
    bool dense = run.down.to == (ptrdiff_t)element && run.down.from == run.down.to;
    while (count != 0) {
        size_t steps = min_size(count, min_size(left_in_row(&writing), left_in_row(&reading)));
        if (dense)
            run.cell = steps * element;
        else
            run.down.extent = steps;
        move_cells(&run, to + writing.offset, from + reading.offset);
        advance(&writing, steps);
        advance(&reading, steps);
        count -= steps;
    }
}
