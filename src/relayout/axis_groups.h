/* Permutations whose inner axes are too short to fill a line, such as [H,W,3] reversed.
 *
 * Axes that follow each other in the source are grouped into one long row, and likewise in the
 * destination. Blocks of those rows are gathered on the stack, transposed there and scattered. */
#pragma once

#include "relayout/kernels/set.h"

struct axis_group {
    size_t cells;
    struct side other; /* where those cells are on the side that does not keep them together */
};

struct axis_groups {
    size_t cell;
    struct axis_group down; /* together in the destination */
    struct axis_group across;
};

/* Takes the grouped axes out of `axes`, whose first two are those of a struct plane. Returns false,
 * with `axes` unchanged, if grouping would gain nothing. */
bool axis_groups_take(struct axis_groups *groups, struct axes *axes, const struct kernels *set);

void axis_groups_run(const struct axis_groups *groups, const struct kernels *set, char *to,
                     const char *from);
