/* The allocator behind tarn in the search order, and the few words that every call reads to decide
 * that it is none of tarn's business. */
#pragma once

#include "os/sys.h"

struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *data, size_t size);
    void (*free)(void *data);
    int (*posix_memalign)(void **data, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    size_t (*usable_size)(void *data);
    int (*trim)(size_t pad);
};

/* Read without a lock. Until next_resolve has run, every call takes the slow path. */
struct fast_path {
    size_t threshold; /* smaller requests go to `small` */

    /* Only a pointer in this range can be tarn's. Once it owns any outside the workspace, the span
     * is SIZE_MAX, which takes in every pointer. */
    uintptr_t base;
    size_t span;

    /* Of libc and the loader. The code of an object lies between its base and its dynamic section.
     */
    struct code {
        uintptr_t base;
        size_t size;
    } system_code[2];

    struct allocator small; /* serves what is not routed */
    struct allocator next;  /* owns what tarn does not */
};

extern HIDDEN struct fast_path fast_path;

static inline bool size_is_small(size_t size)
{
    return __builtin_expect(size < LOAD(fast_path.threshold), true);
}

static inline bool pointer_is_foreign(const void *data)
{
    size_t span = LOAD(fast_path.span);
    return __builtin_expect((uintptr_t)data - fast_path.base >= span, true);
}

/* Finds the next allocator. The process's first call does that, before it has threads. */
void next_resolve(void);

/* Whether the next allocator knows the sizes of its own blocks. */
bool next_knows_sizes(void);

/* Whether code at this address belongs to libc or the loader. Their blocks are never routed, as a
 * library opened RTLD_DEEPBIND frees them straight into glibc. */
static inline bool next_is_system_code(const void *address)
{
    return (uintptr_t)address - fast_path.system_code[0].base < fast_path.system_code[0].size ||
           (uintptr_t)address - fast_path.system_code[1].base < fast_path.system_code[1].size;
}
