#include "tensor/storage.h"

#include <stdlib.h>

/* The largest power of two that divides `value`. */
static size_t lowest_bit(size_t value)
{
    return value & -value;
}

/* Bytes to add so that a buffer at a multiple of `given` holds one at a multiple of `wanted`. */
static size_t slack_for(size_t wanted, size_t given)
{
    return wanted - min_size(lowest_bit(wanted), given);
}

static struct memory aligned_within(char *buffer, size_t alignment)
{
    size_t skipped = round_up((uintptr_t)buffer, alignment) - (uintptr_t)buffer;
    return (struct memory){.data = buffer + skipped, .handle = buffer};
}

static tarn_freed to_heap(void *context, void *handle)
{
    (void)context;
    free(handle);
    return TARN_FREED_RELEASED;
}

tarn_status memory_from_heap(size_t size, size_t alignment, struct memory *memory)
{
    size_t given = max_size(lowest_bit(alignment), _Alignof(max_align_t));
    void *buffer;
    if (posix_memalign(&buffer, given, size + slack_for(alignment, given)) != 0)
        return TARN_ERROR_NO_MEMORY;
    *memory = aligned_within(buffer, alignment);
    memory->owner.deallocate = to_heap;
    return TARN_OK;
}

static tarn_freed to_workspace(void *context, void *handle)
{
    tarn_workspace *workspace = context;
    tarn_workspace_free(workspace, handle);
    workspace->tensors--;
    return TARN_FREED_RELEASED;
}

/* Whoever lends a block that is misaligned for the elements, and turns the workspace's alignment
 * down too, has chosen where they lie. */
static size_t alignment_in(const tarn_workspace *workspace, const struct shape *shape)
{
    const tarn_workspace_options *options = &workspace->options;
    size_t alignment = shape_alignment(shape, options->alignment);
    bool is_chosen = shape->type.alignment == 0 && !is_aligned(options->external, alignment);
    return max_size(is_chosen ? options->alignment : alignment, 1);
}

/* Tensors that follow each other in a scoped workspace leave no gaps for their elements' sake. */
static bool likely_needs_no_slack(tarn_workspace *workspace, const struct shape *shape,
                                  size_t alignment)
{
    return shape->type.alignment == 0 && workspace->options.use != TARN_WORKSPACE_REUSING &&
           tarn_workspace_read(workspace, TARN_WORKSPACE_OFFSET) % alignment == 0;
}

static tarn_status from_workspace(tarn_workspace *workspace, const struct shape *shape,
                                  struct memory *memory)
{
    size_t alignment = alignment_in(workspace, shape);
    size_t slack = slack_for(alignment, workspace->options.alignment);
    bool is_tight = slack != 0 && likely_needs_no_slack(workspace, shape, alignment);
    void *buffer;
    tarn_status status =
        tarn_workspace_alloc(workspace, shape->size + (is_tight ? 0 : slack), &buffer);
    /* Another thread came between, or the backing aligns no more than it must. */
    if (status == TARN_OK && is_tight && !is_aligned(buffer, alignment))
        status = tarn_workspace_alloc(workspace, shape->size + slack, &buffer);
    if (status != TARN_OK)
        return status;
    *memory = aligned_within(buffer, alignment);
    if (workspace->options.use == TARN_WORKSPACE_REUSING) {
        workspace->tensors++;
        memory->owner = (tarn_allocator){.context = workspace, .deallocate = to_workspace};
    }
    return TARN_OK;
}

static tarn_freed to_pool(void *context, void *handle)
{
    tarn_pool_reclaim(context, handle);
    return TARN_FREED_RELEASED;
}

static tarn_status from_pool(tarn_pool *pool, const struct shape *shape, struct memory *memory)
{
    const tarn_type *type = &shape->type;
    tarn_type bytes;
    if (shape_is_padded(shape)) {
        bytes = *type;
        type_init_bytes(&bytes, shape->size, type->alignment);
        type = &bytes;
    }
    void *buffer;
    tarn_status status = tarn_pool_get(pool, type, &buffer);
    *memory = (struct memory){
        .data = buffer, .handle = buffer, .owner = {.context = pool, .deallocate = to_pool}};
    return status;
}

tarn_status memory_allocate(const struct storage_source *source, const struct shape *shape,
                            struct memory *memory)
{
    switch (source->kind) {
    case SOURCE_CURRENT:
        if (tarn_workspace_current() != NULL)
            return from_workspace(tarn_workspace_current(), shape, memory);
        break;
    case SOURCE_HEAP:
        break;
    case SOURCE_POOL:
        return from_pool(source->pool, shape, memory);
    case SOURCE_WORKSPACE:
        return from_workspace(source->workspace, shape, memory);
    case SOURCE_ALLOCATOR:
        *memory = (struct memory){.owner = source->allocator};
        memory->handle = memory->owner.allocate(memory->owner.context, shape->size);
        return memory->handle != NULL ? TARN_OK : TARN_ERROR_NO_MEMORY;
    case SOURCE_CALLER:
        *memory = (struct memory){.data = source->caller.data};
        if (!is_aligned(memory->data, shape->type.alignment))
            return TARN_ERROR_MISALIGNED;
        return shape->size <= source->caller.size ? TARN_OK : TARN_ERROR_EXHAUSTED;
    }
    return memory_from_heap(shape->size, shape_alignment(shape, DEFAULT_ALIGNMENT), memory);
}

tarn_freed memory_free(const struct memory *memory)
{
    const tarn_allocator *owner = &memory->owner;
    return owner->deallocate != NULL ? owner->deallocate(owner->context, memory->handle)
                                     : TARN_FREED_RELEASED;
}

tarn_status storage_lock(const struct storage *storage, tarn_access access, char **buffer)
{
    if (!storage_has_data(storage))
        return TARN_ERROR_NO_STORAGE;
    const struct memory *memory = &storage->memory;
    if (memory->read_only && access == TARN_ACCESS_WRITE)
        return TARN_ERROR_READ_ONLY;
    *buffer = memory->owner.lock != NULL
                  ? memory->owner.lock(memory->owner.context, memory->handle, access)
                  : memory->data;
    return *buffer != NULL ? TARN_OK : TARN_ERROR_NO_MEMORY;
}

void storage_unlock(const struct storage *storage)
{
    const struct memory *memory = &storage->memory;
    if (memory->owner.unlock != NULL)
        memory->owner.unlock(memory->owner.context, memory->handle);
}

struct storage *storage_ref(struct storage *storage)
{
    storage->refcount++;
    return storage;
}

void storage_unref(struct storage *storage)
{
    if (storage == NULL || --storage->refcount != 0)
        return;
    memory_free(&storage->memory);
    meta_free(storage, sizeof *storage);
}
