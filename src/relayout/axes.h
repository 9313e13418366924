/* The two layouts of a relayout, reduced to the fewest axes that describe the same copy.
 * Works on numbers alone: it never touches a buffer. */
#pragma once

#include "engine/type.h"

/* Pairing splits each side's axes at the other's boundaries. */
#define MAX_AXES (2 * TARN_MAX_RANK)

/* One side, collapsed: no extent of 1 (unless it is the only one), and no neighbours that merge. */
struct side {
    size_t rank;
    size_t extents[TARN_MAX_RANK];    /* innermost first */
    ptrdiff_t strides[TARN_MAX_RANK]; /* in bytes */
    size_t below;                     /* bytes of the span that precede the first element */
    size_t span;
};

struct axis {
    size_t extent;
    ptrdiff_t to; /* strides, in bytes */
    ptrdiff_t from;
};

/* Both sides over one shape, in the destination's order of memory. */
struct axes {
    size_t cell; /* bytes that lie together on both sides */
    size_t rank;
    struct axis axis[MAX_AXES]; /* by rising `to`, which is positive */
    ptrdiff_t to_start;         /* from element (0, ..., 0) to the first cell */
    ptrdiff_t from_start;
};

static inline size_t magnitude(ptrdiff_t stride)
{
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

/* The type must have elements. */
void side_collapse(struct side *side, const struct tarn_type *type);

/* Whether two elements may share bytes. */
bool side_aliases(const struct side *side, size_t element);

/* Returns false if no shape refines both sides, as with gapped [2,3] and gapped [3,2]. */
bool axes_pair(struct axes *axes, const struct side *to, const struct side *from, size_t element);
