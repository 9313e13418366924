#include "tensor/tensor.h"

#include "base/sized.h"

bool element_holds(tarn_kind element, tarn_kind kind)
{
    if (element == TARN_KIND_BYTES || element == kind)
        return true;
    bool is_integer = element >= TARN_KIND_I64 && element <= TARN_KIND_U8;
    bool c_has_it = kind == TARN_KIND_F64 || kind == TARN_KIND_F32 ||
                    (kind >= TARN_KIND_I64 && kind <= TARN_KIND_C128);
    return is_integer && !c_has_it && tarn_kind_size(element) == tarn_kind_size(kind);
}

tarn_tensor *tensor_new(const struct shape *shape)
{
    tarn_tensor *tensor = meta_alloc(sizeof *tensor);
    if (tensor != NULL)
        tensor->shape = *shape;
    return tensor;
}

bool tensor_prepare(tarn_tensor *tensor)
{
    if (tensor->spare != NULL || (tensor->storage != NULL && tensor->storage->refcount == 1))
        return true;
    tensor->spare = meta_alloc(sizeof *tensor->spare);
    return tensor->spare != NULL;
}

tarn_freed tensor_drop_storage(tarn_tensor *tensor)
{
    struct storage *storage = tensor->storage;
    tensor->storage = NULL;
    if (storage == NULL || --storage->refcount != 0)
        return TARN_FREED_RELEASED;
    meta_free(tensor->spare, sizeof *tensor->spare);
    tensor->spare = storage;
    return memory_free(&storage->memory);
}

void tensor_set_storage(tarn_tensor *tensor, const struct memory *memory)
{
    tensor_drop_storage(tensor);
    tensor->storage = tensor->spare;
    tensor->spare = NULL;
    tensor->storage->memory = *memory;
    atomic_init(&tensor->storage->refcount, 1);
}

tarn_status tensor_check_free(const tarn_tensor *tensor)
{
    if (tensor == NULL)
        return TARN_ERROR_INVALID;
    return tensor->mapped != NULL || tensor->member != NULL ? TARN_ERROR_BUSY : TARN_OK;
}

static bool choose_source(const tarn_tensor_options *options, struct storage_source *source)
{
    *source = (struct storage_source){.kind = options->heap ? SOURCE_HEAP : SOURCE_CURRENT};
    int named = options->heap + (options->pool != NULL) + (options->workspace != NULL) +
                (options->allocator != NULL);
    if (named > 1)
        return false;
    if (options->pool != NULL)
        *source = (struct storage_source){SOURCE_POOL, .pool = options->pool};
    if (options->workspace != NULL)
        *source = (struct storage_source){SOURCE_WORKSPACE, .workspace = options->workspace};
    if (options->allocator == NULL)
        return true;
    *source = (struct storage_source){SOURCE_ALLOCATOR, .allocator = {0}};
    tarn_allocator *allocator = &source->allocator;
    return copy_sized(allocator, sizeof *allocator, options->allocator,
                      SIZE_THROUGH(tarn_allocator, unlock)) &&
           allocator->allocate != NULL && allocator->deallocate != NULL &&
           allocator->lock != NULL && allocator->unlock != NULL;
}

tarn_status tarn_tensor_create(const tarn_type *type, const tarn_tensor_options *options,
                               tarn_tensor **tensor)
{
    tarn_tensor_options chosen = TARN_TENSOR_OPTIONS_INIT;
    struct storage_source source;
    if (type == NULL || tensor == NULL ||
        !copy_sized(&chosen, sizeof chosen, options,
                    SIZE_THROUGH(tarn_tensor_options, allocator)) ||
        !element_holds(chosen.element, type->kind) || !choose_source(&chosen, &source))
        return TARN_ERROR_INVALID;
    struct shape shape = {.type = *type};
    shape_lay_out(&shape);
    tarn_tensor *made = tensor_new(&shape);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->element = chosen.element;
    made->source = source;
    *tensor = made;
    return TARN_OK;
}

tarn_status tensor_wrap(const tarn_type *type, const struct memory *memory, tarn_tensor **tensor)
{
    tarn_tensor *made = NULL;
    if (tarn_tensor_create(type, NULL, &made) != TARN_OK || !tensor_prepare(made)) {
        tarn_tensor_destroy(made);
        return TARN_ERROR_NO_MEMORY;
    }
    tensor_set_storage(made, memory);
    *tensor = made;
    return TARN_OK;
}

tarn_status tarn_tensor_from_memory(const tarn_type *type, void *memory, size_t capacity,
                                    tarn_tensor **tensor)
{
    if (type == NULL || tensor == NULL)
        return TARN_ERROR_INVALID;
    size_t size = type->size;
    if (capacity != 0 && __builtin_mul_overflow(capacity, tarn_kind_size(type->kind), &size))
        return TARN_ERROR_OVERFLOW;
    if (size < type->size || (memory == NULL && size != 0))
        return TARN_ERROR_INVALID;
    if (!is_aligned(memory, type->alignment))
        return TARN_ERROR_MISALIGNED;
    tarn_status status = type->size == 0
                             ? tarn_tensor_create(type, NULL, tensor)
                             : tensor_wrap(type, &(struct memory){.data = memory}, tensor);
    if (status == TARN_OK)
        (*tensor)->source = (struct storage_source){SOURCE_CALLER, .caller = {memory, size}};
    return status;
}

void tarn_tensor_destroy(tarn_tensor *tensor)
{
    if (tensor == NULL)
        return;
    tarn_tensor_unmap(tensor);
    group_remove(tensor);
    table_remove(tensor);
    storage_unref(tensor->storage);
    meta_free(tensor->spare, sizeof *tensor->spare);
    meta_free(tensor, sizeof *tensor);
}

const tarn_type *tarn_tensor_type(const tarn_tensor *tensor)
{
    return &tensor->shape.type;
}

size_t tarn_tensor_size(const tarn_tensor *tensor)
{
    return tensor->shape.size;
}

size_t tarn_tensor_offset(const tarn_tensor *tensor)
{
    return tensor->shape.offset;
}

tarn_padding tarn_tensor_padding(const tarn_tensor *tensor)
{
    return tensor->shape.padding;
}

bool tarn_tensor_resizable(const tarn_tensor *tensor)
{
    return tensor->storage == NULL;
}

/* A view's strides only make sense in its parent's buffer. */
static tarn_status check_replaceable(const tarn_tensor *tensor)
{
    return tensor != NULL && tensor->is_view ? TARN_ERROR_INVALID : tensor_check_free(tensor);
}

tarn_status tarn_tensor_allocate(tarn_tensor *tensor)
{
    tarn_status status = check_replaceable(tensor);
    if (status != TARN_OK)
        return status;
    const struct shape *shape = &tensor->shape;
    if (shape->size == 0)
        return tarn_tensor_release(tensor);
    if (shape->size >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;
    if (!tensor_prepare(tensor))
        return TARN_ERROR_NO_MEMORY;

    /* These two may have no second buffer to give. */
    if (tensor->source.kind == SOURCE_POOL || tensor->source.kind == SOURCE_ALLOCATOR)
        tensor_drop_storage(tensor);
    struct memory memory;
    status = memory_allocate(&tensor->source, shape, &memory);
    if (status == TARN_OK)
        tensor_set_storage(tensor, &memory);
    return status;
}

tarn_status tarn_tensor_import(tarn_tensor *tensor, void *buffer, size_t size)
{
    tarn_status status = check_replaceable(tensor);
    if (status != TARN_OK)
        return status;
    if (buffer == NULL || size < tensor->shape.size)
        return TARN_ERROR_INVALID;
    if (!is_aligned(buffer, tensor->shape.type.alignment))
        return TARN_ERROR_MISALIGNED;
    if (!tensor_prepare(tensor))
        return TARN_ERROR_NO_MEMORY;
    tensor_set_storage(tensor, &(struct memory){.data = buffer});
    return TARN_OK;
}

tarn_status tarn_tensor_release(tarn_tensor *tensor)
{
    tarn_status status = tensor_check_free(tensor);
    if (status != TARN_OK)
        return status;
    tensor_drop_storage(tensor);
    /* This cannot overflow: every type began dense, and a view only narrows its dims. */
    if (tensor->is_view)
        shape_make_dense(&tensor->shape);
    tensor->is_view = false;
    return TARN_OK;
}

tarn_status tarn_tensor_move(tarn_tensor *tensor, tarn_tensor **moved)
{
    tarn_status status = moved == NULL ? TARN_ERROR_INVALID : tensor_check_free(tensor);
    if (status != TARN_OK)
        return status;
    tarn_tensor *made = tensor_new(&tensor->shape);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    made->element = tensor->element;
    made->source = tensor->source;
    made->is_view = tensor->is_view;
    made->storage = tensor->storage;
    tensor->storage = NULL;
    /* The caller's memory is a single buffer, and it has moved. */
    if (tensor->source.kind == SOURCE_CALLER)
        tensor->source.kind = SOURCE_CURRENT;
    *moved = made;
    return tarn_tensor_release(tensor);
}
