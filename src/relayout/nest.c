#include "relayout/nest.h"

#include "base/arith.h"
#include "relayout/axis_groups.h"
#include "relayout/blocks.h"
#include "relayout/walk.h"

/* Cells this long use their cache lines well in any order. */
#define LONG_CELL 256

#define TINY_EXTENT 7

/* A destination this large gains more by not being read first than it loses by not being cached. */
#define STREAMED_BYTES (6 * MIB)

/* Every type began dense, so this fits in 63 bits. */
static size_t dense_bytes(const struct tarn_type *type)
{
    return tarn_type_count(type) * tarn_kind_size(type->kind);
}

/* The axis along which the source's cells lie closest. One that repeats a cell does not count. */
static size_t source_inner(const struct axes *axes)
{
    size_t inner = 0;
    for (size_t at = 1; at < axes->rank; at++) {
        size_t stride = magnitude(axes->axis[at].from);
        if (stride != 0 && stride < magnitude(axes->axis[inner].from))
            inner = at;
    }
    return inner;
}

static bool is_dense_transpose(const struct axes *axes)
{
    const struct axis *axis = axes->axis;
    size_t row = axes->cell * axis[1].extent;
    size_t column = axes->cell * axis[0].extent;
    size_t whole = row * axis[0].extent;
    return (size_t)axis[0].to == axes->cell && (size_t)axis[0].from == row &&
           (size_t)axis[1].from == axes->cell && (size_t)axis[1].to == column &&
           (axes->rank == 2 ||
            (axes->rank == 3 && (size_t)axis[2].to == whole && (size_t)axis[2].from == whole));
}

static tarn_relayout_method choose_method(struct axes *axes, size_t element)
{
    if (axes->rank == 0)
        return TARN_RELAYOUT_COPY;
    size_t inner = source_inner(axes);
    if (inner == 0 || axes->cell >= LONG_CELL)
        return axes->cell > element ? TARN_RELAYOUT_ROWS : TARN_RELAYOUT_WALK;
    struct axis across = axes->axis[inner];
    for (; inner > 1; inner--)
        axes->axis[inner] = axes->axis[inner - 1];
    axes->axis[1] = across;
    return is_dense_transpose(axes) ? TARN_RELAYOUT_TRANSPOSE : TARN_RELAYOUT_PERMUTE;
}

tarn_status nest_init(struct nest *nest, const struct tarn_type *to, const struct tarn_type *from,
                      const struct kernels *kernels)
{
    if (to == NULL || from == NULL || kernels == NULL || to->kind != from->kind ||
        to->scale != from->scale || to->zero_point != from->zero_point)
        return TARN_ERROR_INVALID;
    nest->bytes = dense_bytes(to);
    if (nest->bytes != dense_bytes(from))
        return TARN_ERROR_INVALID;
    nest->kernels = kernels;
    nest->element = tarn_kind_size(to->kind);
    nest->method = TARN_RELAYOUT_NOTHING;
    nest->paired = false;
    nest->streams = nest->bytes >= STREAMED_BYTES && kernels->stream_runs != NULL;
    if (nest->bytes == 0)
        return TARN_OK;

    side_collapse(&nest->to, to);
    side_collapse(&nest->from, from);
    if (side_aliases(&nest->to, nest->element))
        return TARN_ERROR_INVALID;
    struct axes *axes = &nest->axes;
    nest->paired = axes_pair(axes, &nest->to, &nest->from, nest->element);
    nest->method = nest->paired ? choose_method(axes, nest->element) : TARN_RELAYOUT_WALK;
    while (axes->rank < 2)
        axes->axis[axes->rank++] = (struct axis){1, 0, 0};
    return TARN_OK;
}

bool nest_accepts(const struct nest *nest, const void *to, const void *from)
{
    if (nest->bytes == 0)
        return true;
    uintptr_t written = (uintptr_t)to - nest->to.below;
    uintptr_t read = (uintptr_t)from - nest->from.below;
    return to != NULL && from != NULL && written - read >= nest->from.span &&
           read - written >= nest->to.span;
}

/* Narrows `*count` things to one share of them, and returns the number of its first. */
static size_t take_share(size_t *count, size_t part, size_t parts)
{
    size_t each = *count / parts;
    size_t spare = *count % parts;
    *count = each + (part < spare);
    return part * each + min_size(part, spare);
}

/* Narrows the axes to one share, and returns whether that holds anything. The cut goes through the
 * destination's outermost axis that is long enough for even shares, or else through the longest. */
static bool narrow(struct axes *axes, size_t part, size_t parts)
{
    struct axis bytes = {axes->cell, 1, 1};
    struct axis *cut = &bytes;
    for (size_t at = 0; at < axes->rank; at++) {
        struct axis *axis = &axes->axis[at];
        bool even = axis->extent % parts == 0 || axis->extent / 8 >= parts;
        bool settled = cut->extent % parts == 0 || cut->extent / 8 >= parts;
        if (even ? !settled || axis->to > cut->to : !settled && axis->extent > cut->extent)
            cut = axis;
    }
    ptrdiff_t first = (ptrdiff_t)take_share(&cut->extent, part, parts);
    if (cut->extent == 0)
        return false;
    axes->cell = bytes.extent;
    axes->to_start += first * cut->to;
    axes->from_start += first * cut->from;
    return true;
}

/* Moves on to the next position of the axes from `first` up, or returns false after the last. */
static bool step(const struct axes *axes, size_t first, size_t *index, char **to, const char **from)
{
    for (size_t at = first; at < axes->rank; at++) {
        const struct axis *axis = &axes->axis[at];
        bool wraps = index[at] + 1 == axis->extent;
        ptrdiff_t steps = wraps ? -(ptrdiff_t)index[at] : 1;
        index[at] += (size_t)steps;
        *to += steps * axis->to;
        *from += steps * axis->from;
        if (!wraps)
            return true;
    }
    return false;
}

/* Such a plane is walked a column at a time, so it needs blocks as a transpose does. */
static bool has_short_rows(const struct plane *plane)
{
    return plane->cell < LINE && plane->down.extent <= TINY_EXTENT;
}

static bool is_tiny(const struct plane *plane)
{
    return has_short_rows(plane) && plane->across.extent <= TINY_EXTENT &&
           plane->cell * plane->down.extent * plane->across.extent < LINE;
}

static void run_axes(const struct nest *nest, struct axes *axes, char *to, const char *from)
{
    const struct kernels *set = nest->kernels;
    struct plane plane = {axes->cell, axes->axis[0], axes->axis[1]};
    bool reorders =
        nest->method == TARN_RELAYOUT_TRANSPOSE || nest->method == TARN_RELAYOUT_PERMUTE;
    size_t index[MAX_AXES] = {0};
    to += axes->to_start;
    from += axes->from_start;

    struct axis_groups groups;
    if (reorders && axis_groups_take(&groups, axes, set)) {
        do
            axis_groups_run(&groups, set, to, from);
        while (step(axes, 0, index, &to, &from));
    } else if (axes->rank > 2 && is_tiny(&plane) && axes->axis[2].extent > TINY_EXTENT) {
        do
            blocks_run_batch(&plane, axes->axis[2], to, from);
        while (step(axes, 3, index, &to, &from));
    } else if ((reorders || has_short_rows(&plane)) && blocks_needed(&plane)) {
        do
            blocks_run(&plane, set, nest->streams, to, from);
        while (step(axes, 2, index, &to, &from));
    } else {
        bool streams = nest->streams && plane.cell >= LINE;
        kernel *move = streams ? set->stream_runs : kernels_choose(set, &plane);
        do
            move(&plane, to, from);
        while (step(axes, 2, index, &to, &from));
    }
    if (nest->streams)
        kernels_fence();
}

void nest_run(const struct nest *nest, char *to, const char *from, size_t part, size_t parts)
{
    if (nest->bytes == 0)
        return;
    if (!nest->paired) {
        size_t count = nest->bytes / nest->element;
        size_t first = take_share(&count, part, parts);
        walk(&nest->to, to, &nest->from, from, nest->element, first, count);
        return;
    }
    struct axes share = nest->axes;
    if (parts == 1 || narrow(&share, part, parts))
        run_axes(nest, &share, to, from);
}
