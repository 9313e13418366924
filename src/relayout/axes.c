#include "relayout/axes.h"

/* Whether an axis of stride `outer` carries on where one of `extent` steps of `inner` ends. */
static bool continues(ptrdiff_t outer, ptrdiff_t inner, size_t extent)
{
    ptrdiff_t end;
    return !__builtin_mul_overflow(inner, extent, &end) && end == outer;
}

void side_collapse(struct side *side, const struct tarn_type *type)
{
    size_t element = tarn_kind_size(type->kind);
    size_t rank = 0;
    side->extents[0] = 1;
    side->strides[0] = (ptrdiff_t)element;
    side->below = 0;
    side->span = element;
    for (size_t at = type->rank; at-- != 0;) {
        size_t extent = (size_t)type->dims[at];
        if (extent == 1)
            continue;
        ptrdiff_t stride = type->strides[at] * (ptrdiff_t)element;
        size_t reach = magnitude(stride) * (extent - 1);
        side->span += reach;
        side->below += stride < 0 ? reach : 0;
        if (rank != 0 && continues(stride, side->strides[rank - 1], side->extents[rank - 1])) {
            side->extents[rank - 1] *= extent;
        } else {
            side->extents[rank] = extent;
            side->strides[rank++] = stride;
        }
    }
    side->rank = rank != 0 ? rank : 1;
}

bool side_aliases(const struct side *side, size_t element)
{
    for (size_t at = 0; at < side->rank; at++) {
        size_t stride = magnitude(side->strides[at]);
        size_t covered = element;
        for (size_t other = 0; other < side->rank; other++) {
            size_t step = magnitude(side->strides[other]);
            if (other != at && step <= stride)
                covered += step * (side->extents[other] - 1);
        }
        if (stride < covered)
            return true;
    }
    return false;
}

/* The order of copying is free, so an axis that runs down the destination is turned round. */
static void insert(struct axes *axes, struct axis axis)
{
    if (axis.to < 0) {
        axes->to_start += axis.to * (ptrdiff_t)(axis.extent - 1);
        axes->from_start += axis.from * (ptrdiff_t)(axis.extent - 1);
        axis.to = -axis.to;
        axis.from = -axis.from;
    }
    size_t at = axes->rank++;
    for (; at != 0 && axes->axis[at - 1].to > axis.to; at--)
        axes->axis[at] = axes->axis[at - 1];
    axes->axis[at] = axis;
}

/* Sorting brings new neighbours together: two column-major sides become one run. */
static void merge(struct axes *axes)
{
    size_t rank = 0;
    for (size_t at = 0; at < axes->rank; at++) {
        struct axis axis = axes->axis[at];
        struct axis *last = &axes->axis[rank != 0 ? rank - 1 : 0];
        if (rank == 0 && axis.to == (ptrdiff_t)axes->cell && axis.from == axis.to)
            axes->cell *= axis.extent;
        else if (rank != 0 && continues(axis.to, last->to, last->extent) &&
                 continues(axis.from, last->from, last->extent))
            last->extent *= axis.extent;
        else
            axes->axis[rank++] = axis;
    }
    axes->rank = rank;
}

/* What is left of a side while its axes are being paired. */
struct rest {
    const struct side *side;
    size_t at;
    size_t extent;
    ptrdiff_t stride;
};

static void consume(struct rest *rest, size_t extent)
{
    rest->extent /= extent;
    if (rest->extent != 1) {
        rest->stride *= (ptrdiff_t)extent;
    } else if (++rest->at < rest->side->rank) {
        rest->extent = rest->side->extents[rest->at];
        rest->stride = rest->side->strides[rest->at];
    }
}

bool axes_pair(struct axes *axes, const struct side *to, const struct side *from, size_t element)
{
    axes->cell = element;
    axes->rank = 0;
    axes->to_start = 0;
    axes->from_start = 0;
    struct rest writing = {to, 0, to->extents[0], to->strides[0]};
    struct rest reading = {from, 0, from->extents[0], from->strides[0]};
    while (writing.extent > 1 && reading.extent > 1) {
        size_t extent = writing.extent < reading.extent ? writing.extent : reading.extent;
        if (writing.extent % extent != 0 || reading.extent % extent != 0)
            return false;
        insert(axes, (struct axis){extent, writing.stride, reading.stride});
        consume(&writing, extent);
        consume(&reading, extent);
    }
    merge(axes);
    return true;
}
