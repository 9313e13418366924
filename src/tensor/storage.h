/* Memory from any owner in one form, and the reference-counted record through which tensors, views
 * and exports share it. */
#pragma once

#include "api/handles.h"
#include "tensor/shape.h"

struct memory {
    char *data; /* NULL behind an allocator's handle, and in a group that is not acquired */
    void *handle;
    tarn_allocator owner; /* no deallocate if borrowed; no lock if `data` is the address */
    bool read_only;
};

struct storage {
    atomic_size_t refcount;
    struct memory memory;
};

/* Where a tensor allocates. */
struct storage_source {
    enum source_kind {
        SOURCE_CURRENT,
        SOURCE_HEAP,
        SOURCE_POOL,
        SOURCE_WORKSPACE,
        SOURCE_ALLOCATOR,
        SOURCE_CALLER
    } kind;
    union {
        tarn_pool *pool;
        tarn_workspace *workspace;
        tarn_allocator allocator;
        struct {
            void *data;
            size_t size;
        } caller;
    };
};

/* Alignments need not be powers of two, and 0 takes any address. */
static inline bool is_aligned(const void *data, size_t alignment)
{
    return alignment == 0 || (uintptr_t)data % alignment == 0;
}

tarn_status memory_from_heap(size_t size, size_t alignment, struct memory *memory);

/* Takes a buffer for a shape that has some bytes. */
tarn_status memory_allocate(const struct storage_source *source, const struct shape *shape,
                            struct memory *memory);

tarn_freed memory_free(const struct memory *memory);

/* Whether there is anything to lock. */
static inline bool storage_has_data(const struct storage *storage)
{
    return storage != NULL && (storage->memory.data != NULL || storage->memory.owner.lock != NULL);
}

/* Gives the start of the buffer. `storage` may be NULL. */
tarn_status storage_lock(const struct storage *storage, tarn_access access, char **buffer);
void storage_unlock(const struct storage *storage);

struct storage *storage_ref(struct storage *storage);

/* Drops a reference; NULL is ignored. The last frees the memory and the record. */
void storage_unref(struct storage *storage);
