/* The innermost loops of a relayout, in one set per instruction set.
 * A kernel reads and writes the bytes of its cells and no others. */
#pragma once

#include "relayout/axes.h"
#include "tarn-relayout.h"

/* Two axes of cells. In a transpose the source is `down.extent` rows of `across.extent` cells, so
 * that `across` is the source's inner axis and `down` the destination's. */
struct plane {
    size_t cell;
    struct axis down;
    struct axis across;
};

typedef void kernel(const struct plane *plane, char *to, const char *from);

struct kernels {
    tarn_relayout_kernels name;

    /* The set's fastest kernel for planes with these strides and at most these extents. */
    kernel *(*choose)(const struct plane *plane);
};

/* NULL if this processor lacks the set. */
const struct kernels *kernels_find(tarn_relayout_kernels name);

/* Takes any plane. */
void move_cells(const struct plane *plane, char *to, const char *from);
