#include "relayout/walk.h"

#include "base/arith.h"
#include "relayout/cursor.h"
#include "relayout/kernels/cells.h"

void walk(const struct side *to_side, char *to, const struct side *from_side, const char *from,
          size_t element, size_t first, size_t count)
{
    struct cursor writing = cursor_at(to_side, first);
    struct cursor reading = cursor_at(from_side, first);
    struct plane run = {element, {1, to_side->strides[0], from_side->strides[0]}, {1, 0, 0}};
    bool dense = run.down.to == (ptrdiff_t)element && run.down.from == run.down.to;
    while (count != 0) {
        size_t steps =
            min_size(count, min_size(cursor_left_in_row(&writing), cursor_left_in_row(&reading)));
        if (dense)
            run.cell = steps * element;
        else
            run.down.extent = steps;
        move_cells(&run, to + writing.offset, from + reading.offset);
        cursor_advance(&writing, steps);
        cursor_advance(&reading, steps);
        count -= steps;
    }
}
