#include "tensor/shape.h"

bool shape_is_padded(const struct shape *shape)
{
    const tarn_padding *padding = &shape->padding;
    return (padding->top | padding->right | padding->bottom | padding->left) != 0;
}

size_t shape_alignment(const struct shape *shape, size_t otherwise)
{
    size_t alignment = shape->type.alignment != 0 ? shape->type.alignment : otherwise;
    while (alignment % tarn_kind_size(shape->type.kind) != 0)
        alignment *= 2;
    return alignment;
}

static bool widen(int64_t *extent, size_t before, size_t after)
{
    return !__builtin_add_overflow(*extent, before, extent) &&
           !__builtin_add_overflow(*extent, after, extent);
}

static tarn_status lay_out_padded(struct shape *shape)
{
    struct tarn_type *type = &shape->type;
    const tarn_padding *padding = &shape->padding;
    if (type->rank == 0)
        return TARN_ERROR_INVALID;

    /* The buffer is a dense type with larger planes. At rank 1 it is several rows of that. */
    struct tarn_type whole = *type;
    int64_t rows = 1;
    int64_t *width = &whole.dims[tarn_type_axis(type, type->rank - 1)];
    int64_t *height = type->rank == 1 ? &rows : &whole.dims[tarn_type_axis(type, type->rank - 2)];
    if (!widen(width, padding->left, padding->right) ||
        !widen(height, padding->top, padding->bottom) || type_make_dense(&whole) != TARN_OK ||
        __builtin_mul_overflow(whole.size, rows, &shape->size) || shape->size > INT64_MAX)
        return TARN_ERROR_OVERFLOW;
    shape->offset = padding->top * (size_t)*width + padding->left;
    return tarn_type_set_strides(type, whole.strides);
}

tarn_status shape_lay_out(struct shape *shape)
{
    if (shape_is_padded(shape))
        return lay_out_padded(shape);
    shape->size = shape->type.size;
    shape->offset = tarn_type_origin(&shape->type) / tarn_kind_size(shape->type.kind);
    return TARN_OK;
}

tarn_status shape_resize(struct shape *shape, size_t rank, const int64_t *dims)
{
    tarn_status status = type_set_dims(&shape->type, rank, dims);
    return status != TARN_OK ? status : shape_lay_out(shape);
}

static bool is_dense(const struct tarn_type *type)
{
    struct tarn_type dense = *type;
    if (type_make_dense(&dense) != TARN_OK)
        return false;
    for (size_t axis = 0; axis < type->rank && type->size != 0; axis++) {
        if (type->dims[axis] != 1 && type->strides[axis] != dense.strides[axis])
            return false;
    }
    return true;
}

tarn_status shape_reshape(struct shape *shape, size_t rank, const int64_t *dims)
{
    struct tarn_type *type = &shape->type;
    size_t count = tarn_type_count(type);
    if (shape_is_padded(shape) || !is_dense(type))
        return TARN_ERROR_INVALID;
    tarn_status status = type_set_dims(type, rank, dims);
    if (status != TARN_OK)
        return status;
    if (rank == 0 && count == 1)
        type->size = tarn_kind_size(type->kind);
    return tarn_type_count(type) == count ? TARN_OK : TARN_ERROR_INVALID;
}

tarn_status shape_make_dense(struct shape *shape)
{
    shape->padding = (tarn_padding){0};
    tarn_status status = type_make_dense(&shape->type);
    return status != TARN_OK ? status : shape_lay_out(shape);
}

tarn_status shape_crop(struct shape *shape, const int64_t *origin, const int64_t *dims)
{
    struct tarn_type *type = &shape->type;
    if (type->size == 0)
        return TARN_ERROR_INVALID;
    for (size_t axis = 0; axis < type->rank; axis++) {
        if (origin[axis] < 0 || dims[axis] <= 0 || dims[axis] > type->dims[axis] - origin[axis])
            return TARN_ERROR_INVALID;
        shape->offset += (size_t)(origin[axis] * type->strides[axis]);
        type->dims[axis] = dims[axis];
    }
    shape->padding = (tarn_padding){0};
    type->alignment = 0;
    return tarn_type_set_strides(type, type->strides);
}

size_t shape_locate(const struct shape *shape, size_t index)
{
    const struct tarn_type *type = &shape->type;
    size_t element = shape->offset;
    for (size_t axis = type->rank; axis-- != 0 && index != 0;) {
        size_t extent = (size_t)type->dims[axis];
        element += index % extent * (size_t)type->strides[axis];
        index /= extent;
    }
    return element * tarn_kind_size(type->kind);
}
