#include "relayout/axis_groups.h"

#include <string.h>

#include "base/arith.h"
#include "relayout/cursor.h"

#define ROW_BYTES (4 * LINE)
#define MAX_ROWS 64

static void add_axis(struct axis_group *group, size_t extent, ptrdiff_t stride)
{
    group->cells *= extent;
    group->other.extents[group->other.rank] = extent;
    group->other.strides[group->other.rank++] = stride;
}

/* Lengthens a short group by the axis that continues it, and marks that as taken. */
static bool extend(struct axis_groups *groups, bool down, const struct axes *axes, uint32_t *taken)
{
    struct axis_group *group = down ? &groups->down : &groups->across;
    size_t bytes = group->cells * groups->cell;
    if (bytes >= ROW_BYTES || group->other.rank == TARN_MAX_RANK)
        return false;
    for (size_t at = 0; at < axes->rank; at++) {
        const struct axis *axis = &axes->axis[at];
        if ((*taken >> at & 1) == 0 && (down ? axis->to : axis->from) == (ptrdiff_t)bytes) {
            add_axis(group, axis->extent, down ? axis->from : axis->to);
            *taken |= 1U << at;
            return true;
        }
    }
    return false;
}

bool axis_groups_take(struct axis_groups *groups, struct axes *axes, const struct kernels *set)
{
    struct plane plane = {axes->cell, axes->axis[0], axes->axis[1]};
    size_t shorter = min_size(plane.down.extent, plane.across.extent);
    if (axes->rank == 2 || !plane_is_transpose(&plane) || shorter * plane.cell >= LINE)
        return false;
    /* Packed pixels are read or written in one stream as they are. */
    bool packed = (size_t)plane.down.from == plane.across.extent * plane.cell ||
                  (size_t)plane.across.to == plane.down.extent * plane.cell;
    if (packed && kernels_vector(set, &plane) != NULL)
        return false;

    *groups = (struct axis_groups){plane.cell, {.cells = 1}, {.cells = 1}};
    add_axis(&groups->down, plane.down.extent, plane.down.from);
    add_axis(&groups->across, plane.across.extent, plane.across.to);
    uint32_t taken = 3;
    for (bool grew = true; grew;) {
        bool down = groups->down.cells < groups->across.cells;
        grew = extend(groups, down, axes, &taken) || extend(groups, !down, axes, &taken);
    }
    if (min_size(groups->down.cells, groups->across.cells) == shorter)
        return false;

    size_t rank = 0;
    for (size_t at = 0; at < axes->rank; at++) {
        if ((taken >> at & 1) == 0)
            axes->axis[rank++] = axes->axis[at];
    }
    axes->rank = rank;
    return true;
}

void axis_groups_run(const struct axis_groups *groups, const struct kernels *set, char *to,
                     const char *from)
{
    _Alignas(LINE) char gathered[MAX_ROWS * ROW_BYTES];
    _Alignas(LINE) char transposed[MAX_ROWS * ROW_BYTES];
    size_t cell = groups->cell;
    size_t most = min_size(ROW_BYTES / cell, MAX_ROWS);
    ptrdiff_t pitch = (ptrdiff_t)align_up(most * cell, LINE);
    struct plane block = {cell, {0, (ptrdiff_t)cell, pitch}, {0, pitch, (ptrdiff_t)cell}};
    for (size_t x = 0; x < groups->across.cells; x += block.across.extent) {
        block.across.extent = block_length(groups->across.cells - x, most);
        struct cursor first_column = cursor_at(&groups->across.other, x);
        struct cursor row = {.side = &groups->down.other};
        for (size_t y = 0; y < groups->down.cells; y += block.down.extent) {
            block.down.extent = block_length(groups->down.cells - y, most);
            for (ptrdiff_t at = 0; at < (ptrdiff_t)block.down.extent; at++) {
                memcpy(gathered + at * pitch, from + row.offset + x * cell,
                       block.across.extent * cell);
                cursor_advance(&row, 1);
            }
            kernels_choose(set, &block)(&block, transposed, gathered);
            struct cursor column = first_column;
            for (ptrdiff_t at = 0; at < (ptrdiff_t)block.across.extent; at++) {
                memcpy(to + column.offset + y * cell, transposed + at * pitch,
                       block.down.extent * cell);
                cursor_advance(&column, 1);
            }
        }
    }
}
