#include "relayout/kernels/cells.h"

#include <string.h>

/* An inner loop shorter than this costs more to start than a better order saves. */
#define SHORT_LOOP 8

/* Moves `width` bytes from the start of each cell and, if `twice`, as many up to its end. */
SPECIALISED void move(struct axis outer, struct axis inner, char *to, const char *from, size_t cell,
                      size_t width, bool twice)
{
    for (ptrdiff_t row = 0; row < (ptrdiff_t)outer.extent; row++) {
        ptrdiff_t write = row * outer.to;
        ptrdiff_t read = row * outer.from;
#pragma GCC unroll 4
        for (size_t left = inner.extent; left != 0; left--) {
            memcpy(to + write, from + read, width);
            if (twice)
                memcpy(to + write + cell - width, from + read + cell - width, width);
            write += inner.to;
            read += inner.from;
        }
    }
}

static void move_exactly(struct axis outer, struct axis inner, char *to, const char *from,
                         size_t cell)
{
    if (cell == 1)
        move(outer, inner, to, from, cell, 1, false);
    else if (cell == 2)
        move(outer, inner, to, from, cell, 2, false);
    else if (cell < 4)
        move(outer, inner, to, from, cell, 2, true);
    else if (cell == 4)
        move(outer, inner, to, from, cell, 4, false);
    else if (cell < 8)
        move(outer, inner, to, from, cell, 4, true);
    else if (cell == 8)
        move(outer, inner, to, from, cell, 8, false);
    else if (cell < 16)
        move(outer, inner, to, from, cell, 8, true);
    else if (cell == 16)
        move(outer, inner, to, from, cell, 16, false);
    else if (cell <= 32)
        move(outer, inner, to, from, cell, 16, true);
    else if (cell <= 64)
        move(outer, inner, to, from, cell, 32, true);
    else
        move(outer, inner, to, from, cell, cell, false);
}

/* Transposes odd cells in one move each, of the next power of two. The excess comes from the next
 * cell across and lands on the next cell down, which is written later. The last row and the last
 * column have no such neighbours. */
static void move_widened(const struct plane *plane, char *to, const char *from)
{
    struct axis down = plane->down;
    struct axis across = plane->across;
    ptrdiff_t last_row = (ptrdiff_t)--down.extent;
    ptrdiff_t last_column = (ptrdiff_t)--across.extent;
    if (plane->cell < 4)
        move(down, across, to, from, 4, 4, false);
    else if (plane->cell < 8)
        move(down, across, to, from, 8, 8, false);
    else
        move(down, across, to, from, 16, 16, false);
    struct axis once = {1, 0, 0};
    move_exactly(once, down, to + last_column * across.to, from + last_column * across.from,
                 plane->cell);
    move_exactly(once, plane->across, to + last_row * down.to, from + last_row * down.from,
                 plane->cell);
}

void move_cells(const struct plane *plane, char *to, const char *from)
{
    struct axis down = plane->down;
    struct axis across = plane->across;
    size_t cell = plane->cell;
    bool reads_across = across.from != 0 && magnitude(across.from) < magnitude(down.from);
    if (down.extent < SHORT_LOOP || across.extent < SHORT_LOOP)
        reads_across = across.extent > down.extent;

    if (!reads_across)
        move_exactly(across, down, to, from, cell);
    else if (cell < 16 && (cell & (cell - 1)) != 0 && plane_is_transpose(plane))
        move_widened(plane, to, from);
    else
        move_exactly(down, across, to, from, cell);
}
