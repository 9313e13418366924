/* A relayout as a nest of loops round one kernel: choosing the method, and running all or a share
 * of it. A nest is plain data, constant once made, and nothing here allocates. */
#pragma once

#include "relayout/kernels/set.h"

struct nest {
    tarn_relayout_method method;
    const struct kernels *kernels;
    size_t element;
    size_t bytes;
    bool streams; /* stores past the caches, where whole lines allow it */
    struct side to;
    struct side from;

    bool paired;      /* else the sides are walked, and the rest is unused */
    struct axes axes; /* at least two; the first two are the kernel's `down` and `across` */
};

/* Fails with INVALID. */
tarn_status nest_init(struct nest *nest, const struct tarn_type *to, const struct tarn_type *from,
                      const struct kernels *kernels);

/* Whether the nest may run between these addresses. */
bool nest_accepts(const struct nest *nest, const void *to, const void *from);

void nest_run(const struct nest *nest, char *to, const char *from, size_t part, size_t parts);
