/* The calls that reach a tensor's elements: addresses, maps and copies. */
#include "tarn.h"
#include "tensor/tensor.h"

void *tarn_tensor_at(const tarn_tensor *tensor, size_t index)
{
    if (tensor->storage == NULL || index >= tarn_type_count(&tensor->shape.type))
        return NULL;
    const struct memory *memory = &tensor->storage->memory;
    char *buffer = memory->owner.lock != NULL ? tensor->mapped : memory->data;
    return buffer != NULL ? buffer + shape_locate(&tensor->shape, index) : NULL;
}

void *tarn_tensor_data(const tarn_tensor *tensor)
{
    return tarn_tensor_at(tensor, 0);
}

tarn_status tarn_tensor_map(tarn_tensor *tensor, tarn_kind element, tarn_access access,
                            void **buffer)
{
    if (buffer != NULL)
        *buffer = NULL;
    if (tensor == NULL || buffer == NULL || (unsigned)access > TARN_ACCESS_WRITE ||
        !element_holds(element, tensor->shape.type.kind))
        return TARN_ERROR_INVALID;
    if (tensor->mapped != NULL)
        return TARN_ERROR_BUSY;
    tarn_status status = storage_lock(tensor->storage, access, &tensor->mapped);
    *buffer = tensor->mapped;
    return status;
}

void tarn_tensor_unmap(tarn_tensor *tensor)
{
    if (tensor == NULL || tensor->mapped == NULL)
        return;
    storage_unlock(tensor->storage);
    tensor->mapped = NULL;
}

static tarn_status write_elements(tarn_tensor *to, const tarn_type *type, const void *from)
{
    const struct shape *shape = &to->shape;
    if (type->size == 0 || shape->type.size == 0)
        return tarn_relayout_copy(&shape->type, NULL, type, NULL);
    char *buffer;
    tarn_status status = storage_lock(to->storage, TARN_ACCESS_WRITE, &buffer);
    if (status != TARN_OK)
        return status;
    status = tarn_relayout_copy(&shape->type, buffer + shape_locate(shape, 0), type, from);
    storage_unlock(to->storage);
    return status;
}

tarn_status tarn_tensor_copy(tarn_tensor *to, const tarn_tensor *from)
{
    if (to == NULL || from == NULL)
        return TARN_ERROR_INVALID;
    const struct shape *shape = &from->shape;
    if (shape->type.size == 0)
        return write_elements(to, &shape->type, NULL);
    char *buffer;
    tarn_status status = storage_lock(from->storage, TARN_ACCESS_READ, &buffer);
    if (status != TARN_OK)
        return status;
    status = write_elements(to, &shape->type, buffer + shape_locate(shape, 0));
    storage_unlock(from->storage);
    return status;
}

tarn_status tarn_tensor_set(tarn_tensor *tensor, const void *values, size_t count)
{
    if (tensor == NULL || (values == NULL && count != 0))
        return TARN_ERROR_INVALID;
    const struct shape old = tensor->shape;
    tarn_type row = old.type;
    row.ordered = 0;
    int64_t length = (int64_t)count;
    if (length < 0 || type_set_dims(&row, 1, &length) != TARN_OK)
        return TARN_ERROR_OVERFLOW;

    tarn_status status = TARN_OK;
    bool had_storage = tensor->storage != NULL;
    if (old.type.rank == 0 && !type_is_scalar(&old.type))
        status = tarn_tensor_set_type(tensor, &row);
    else if (count != tarn_type_count(&old.type))
        return TARN_ERROR_INVALID;
    if (status == TARN_OK && !had_storage)
        status = tensor->member != NULL ? TARN_ERROR_NO_STORAGE : tarn_tensor_allocate(tensor);
    if (status == TARN_OK)
        status = write_elements(tensor, &row, values);
    if (status != TARN_OK && !had_storage) {
        tensor_drop_storage(tensor);
        tensor->shape = old;
    }
    return status;
}

/* Hands over a new tensor if it was filled, and destroys it otherwise. */
static tarn_status deliver(tarn_status status, tarn_tensor *made, tarn_tensor **result)
{
    if (status == TARN_OK)
        *result = made;
    else
        tarn_tensor_destroy(made);
    return status;
}

tarn_status tarn_tensor_from_values(tarn_kind kind, const void *values, size_t count,
                                    tarn_tensor **tensor)
{
    tarn_type type = {0};
    tarn_tensor *made = NULL;
    tarn_status status = tensor == NULL ? TARN_ERROR_INVALID : type_init(&type, kind, 0, NULL);
    if (status == TARN_OK)
        status = tarn_tensor_create(&type, NULL, &made);
    if (status == TARN_OK)
        status = tarn_tensor_set(made, values, count);
    return deliver(status, made, tensor);
}

tarn_status tarn_tensor_clone(const tarn_tensor *tensor, tarn_tensor **clone)
{
    if (tensor == NULL || clone == NULL)
        return TARN_ERROR_INVALID;
    struct shape shape = tensor->shape;
    tarn_status status = shape_make_dense(&shape);
    if (status != TARN_OK)
        return status;
    tarn_tensor *made = tensor_new(&shape);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->element = tensor->element;
    made->source.kind = SOURCE_HEAP;
    if (storage_has_data(tensor->storage)) {
        status = tarn_tensor_allocate(made);
        if (status == TARN_OK)
            status = tarn_tensor_copy(made, tensor);
    }
    return deliver(status, made, clone);
}
