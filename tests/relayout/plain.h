/* The plain walk that every relayout is compared with. It shares no code with the library's. */
#pragma once

#include "tarn.h"

struct layout {
    size_t rank;
    int64_t dims[TARN_MAX_RANK];
    int64_t strides[TARN_MAX_RANK];
};

/* The same dims, row-major and without gaps. */
struct layout layout_dense(struct layout layout);

size_t layout_count(const struct layout *layout);

/* Elements from the lowest to the highest, and those of them that precede (0, ..., 0). */
size_t layout_span(const struct layout *layout);
size_t layout_below(const struct layout *layout);

/* A type that the caller destroys, or NULL. */
tarn_type *layout_type(const struct layout *layout, tarn_kind kind);

void plain_walk(const struct layout *to_layout, char *to, const struct layout *from_layout,
                const char *from, size_t element);
