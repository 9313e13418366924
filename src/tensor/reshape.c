/* The calls that change a tensor's shape, or view a part of it. */
#include "tensor/tensor.h"

static tarn_status check_resizable(const tarn_tensor *tensor)
{
    if (tensor == NULL)
        return TARN_ERROR_INVALID;
    return tarn_tensor_resizable(tensor) ? TARN_OK : TARN_ERROR_BUSY;
}

/* A group's member may change until its lifetime ends, when it stops being resizable. */
static tarn_status check_changeable(const tarn_tensor *tensor)
{
    return check_resizable(tensor) == TARN_OK ? TARN_OK : tensor_check_free(tensor);
}

static tarn_status take_shape(tarn_tensor *tensor, struct shape *shape)
{
    tarn_status status = shape_lay_out(shape);
    if (status == TARN_OK)
        tensor->shape = *shape;
    return status;
}

tarn_status tarn_tensor_set_type(tarn_tensor *tensor, const tarn_type *type)
{
    tarn_status status = check_resizable(tensor);
    if (status != TARN_OK)
        return status;
    if (type == NULL || !element_holds(tensor->element, type->kind))
        return TARN_ERROR_INVALID;
    return take_shape(tensor, &(struct shape){.type = *type, .padding = tensor->shape.padding});
}

tarn_status tarn_tensor_pad(tarn_tensor *tensor, const tarn_padding *least, bool *grew)
{
    tarn_status status = check_resizable(tensor);
    if (status != TARN_OK)
        return status;
    struct shape shape = tensor->shape;
    size_t rows = shape.type.rank == 1 ? 0 : 4;
    tarn_padding wanted = least != NULL ? *least : (tarn_padding){rows, 36, rows, 4};
    tarn_padding old = shape.padding;
    shape.padding =
        (tarn_padding){max_size(old.top, wanted.top), max_size(old.right, wanted.right),
                       max_size(old.bottom, wanted.bottom), max_size(old.left, wanted.left)};
    status = take_shape(tensor, &shape);
    if (status == TARN_OK && grew != NULL)
        *grew = memcmp(&old, &shape.padding, sizeof old) != 0;
    return status;
}

tarn_status tarn_tensor_resize(tarn_tensor *tensor, size_t rank, const int64_t *dims)
{
    tarn_status status = check_changeable(tensor);
    if (status != TARN_OK)
        return status;
    struct shape shape = tensor->shape;
    status = shape_resize(&shape, rank, dims);
    if (status != TARN_OK)
        return status;
    const struct storage_source *source = &tensor->source;
    bool fits = source->kind == SOURCE_CALLER && tensor->member == NULL &&
                shape.size <= source->caller.size &&
                is_aligned(source->caller.data, shape.type.alignment);
    if (fits && !tensor_prepare(tensor))
        return TARN_ERROR_NO_MEMORY;

    bool kept = tensor_drop_storage(tensor) == TARN_FREED_KEPT && source->kind == SOURCE_ALLOCATOR;
    tensor->shape = shape;
    tensor->is_view = false;
    return fits || kept ? tarn_tensor_allocate(tensor) : TARN_OK;
}

tarn_status tarn_tensor_reshape(tarn_tensor *tensor, size_t rank, const int64_t *dims)
{
    tarn_status status = check_changeable(tensor);
    if (status != TARN_OK)
        return status;
    struct shape shape = tensor->shape;
    status = shape_reshape(&shape, rank, dims);
    if (status == TARN_OK)
        tensor->shape = shape;
    return status;
}

tarn_status tarn_tensor_view(const tarn_tensor *parent, size_t rank, const int64_t *origin,
                             const int64_t *dims, tarn_tensor **view)
{
    if (parent == NULL || view == NULL || rank != parent->shape.type.rank ||
        (rank != 0 && (origin == NULL || dims == NULL)))
        return TARN_ERROR_INVALID;
    struct shape shape = parent->shape;
    tarn_status status = shape_crop(&shape, origin, dims);
    if (status != TARN_OK)
        return status;
    if (parent->storage == NULL)
        return TARN_ERROR_NO_STORAGE;
    tarn_tensor *made = tensor_new(&shape);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->element = parent->element;
    made->is_view = true;
    made->storage = storage_ref(parent->storage);
    *view = made;
    return TARN_OK;
}

tarn_status tarn_tensor_region(const tarn_tensor *parent, int64_t n, int64_t x, int64_t y,
                               int64_t width, int64_t height, tarn_tensor **view)
{
    static const size_t nchw[] = {0, 1, 2, 3};
    static const size_t nhwc[] = {0, 2, 3, 1};
    const tarn_type *type = parent != NULL ? &parent->shape.type : NULL;
    if (type == NULL || type->rank != 4 ||
        !(type_has_order(type, nchw) || type_has_order(type, nhwc)))
        return TARN_ERROR_INVALID;
    const int64_t origin[] = {n, 0, y, x};
    const int64_t dims[] = {1, type->dims[1], height, width};
    return tarn_tensor_view(parent, 4, origin, dims, view);
}
