#include "plain.h"

#include <stdlib.h>
#include <string.h>

struct layout layout_dense(struct layout layout)
{
    int64_t stride = 1;
    for (size_t axis = layout.rank; axis-- != 0; stride *= layout.dims[axis])
        layout.strides[axis] = stride;
    return layout;
}

size_t layout_count(const struct layout *layout)
{
    size_t count = 1;
    for (size_t axis = 0; axis < layout->rank; axis++)
        count *= (size_t)layout->dims[axis];
    return count;
}

size_t layout_span(const struct layout *layout)
{
    size_t span = 1;
    for (size_t axis = 0; axis < layout->rank; axis++)
        span += (size_t)(llabs(layout->strides[axis]) * (layout->dims[axis] - 1));
    return span;
}

size_t layout_below(const struct layout *layout)
{
    size_t below = 0;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->strides[axis] < 0)
            below += (size_t)(-layout->strides[axis] * (layout->dims[axis] - 1));
    }
    return below;
}

tarn_type *layout_type(const struct layout *layout, tarn_kind kind)
{
    tarn_type *type = NULL;
    if (tarn_type_create(kind, layout->rank, layout->dims, &type) == TARN_OK &&
        tarn_type_set_strides(type, layout->strides) == TARN_OK)
        return type;
    tarn_type_destroy(type);
    return NULL;
}

/* Counts `index` up by one, and returns how many elements further that is. */
static inline int64_t step(const struct layout *layout, int64_t *index)
{
    int64_t moved = 0;
    for (size_t axis = layout->rank; axis-- != 0;) {
        if (++index[axis] < layout->dims[axis])
            return moved + layout->strides[axis];
        moved -= (layout->dims[axis] - 1) * layout->strides[axis];
        index[axis] = 0;
    }
    return moved;
}

void plain_walk(const struct layout *to_layout, char *to, const struct layout *from_layout,
                const char *from, size_t element)
{
    int64_t to_index[TARN_MAX_RANK] = {0};
    int64_t from_index[TARN_MAX_RANK] = {0};
    for (size_t left = layout_count(to_layout); left != 0; left--) {
        /* As a baseline, it should not pay for a call per element. */
        if (element == 1)
            *to = *from;
        else if (element == 4)
            memcpy(to, from, 4);
        else
            memcpy(to, from, element);
        to += step(to_layout, to_index) * (int64_t)element;
        from += step(from_layout, from_index) * (int64_t)element;
    }
}
