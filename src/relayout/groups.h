/* Permutations whose inner axes are too short to fill a line, such as [H,W,3] reversed.
 *
 * Axes that follow each other in the source are grouped into one long row, and likewise in the
 * destination. Blocks of those rows are gathered on the stack, transposed there and scattered. */
#pragma once

#include "relayout/kernels/set.h"

struct group {
    size_t cells;
    struct side other; /* where those cells are on the side that does not keep them together */
};

struct groups {
    size_t cell;
    struct group down; /* together in the destination */
    struct group across;
};

/* Takes the grouped axes out of `axes`, whose first two are those of a struct plane. Returns false,
 * with `axes` unchanged, if grouping would gain nothing. */
bool groups_take(struct groups *groups, struct axes *axes, const struct kernels *set);

void groups_run(const struct groups *groups, const struct kernels *set, char *to, const char *from);
