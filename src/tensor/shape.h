/* Where a tensor's elements lie in its buffer: a type, with padding or a parent around it.
 * Pure arithmetic. A function that fails leaves the shape unusable, so callers work on a copy. */
#pragma once

#include "engine/type.h"

struct shape {
    struct tarn_type type;
    tarn_padding padding;
    size_t offset; /* in elements, of element (0, ..., 0) */
    size_t size;   /* in bytes, of the whole buffer */
};

bool shape_is_padded(const struct shape *shape);

/* The alignment to allocate at: the type's, or `otherwise` if it has none; or a multiple of that,
 * where the elements need it. */
size_t shape_alignment(const struct shape *shape, size_t otherwise);

/* Works out the offset, the size and, if it is padded, the strides. */
tarn_status shape_lay_out(struct shape *shape);

/* Takes other dims, dense in the same order and within the same padding. */
tarn_status shape_resize(struct shape *shape, size_t rank, const int64_t *dims);

/* Takes other dims over the same bytes. */
tarn_status shape_reshape(struct shape *shape, size_t rank, const int64_t *dims);

/* Drops the padding and any gaps. */
tarn_status shape_make_dense(struct shape *shape);

/* Narrows the shape to a box within it, in the same buffer. */
tarn_status shape_crop(struct shape *shape, const int64_t *origin, const int64_t *dims);

/* The bytes from the start of the buffer to an element, counted row-major. */
size_t shape_locate(const struct shape *shape, size_t index);
