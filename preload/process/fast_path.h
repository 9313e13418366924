/* The allocator behind tarn in the search order, and the few words that every call reads to decide
 * that it is none of tarn's business. */
#pragma once

#include "heap/small_cache.h"

/* Read without a lock. Until next_resolve has run, every call takes the slow path. */
struct fast_path {
    size_t threshold; /* smaller requests go to `next` */

    /* Only a pointer in this range can be tarn's. It is all that the workspace could grow to, until
     * tarn owns a pointer outside that. */
    uintptr_t base;
    size_t span;

    /* Of libc and the loader: an object's code lies between its base and its dynamic section. */
    struct code {
        uintptr_t base;
        size_t size;
    } system_code[2];

    struct allocator next; /* with the small blocks' cache and the sampler in front, if they run */
    bool next_knows_sizes; /* of its own blocks */
    struct code next_code;
};

extern HIDDEN struct fast_path fast_path;

/* A process that allocates only small blocks must still notice `tarn record --pid`. */
#define MALLOCS_PER_POLL 1024
extern HIDDEN THREAD_LOCAL int mallocs_until_poll;

/* A cached block, or NULL. */
INLINED void *fast_path_take_block(size_t size)
{
    return LIKELY(--mallocs_until_poll > 0) ? small_cache_take(size, 1) : NULL;
}

static inline bool size_is_small(size_t size)
{
    return __builtin_expect(size < LOAD(fast_path.threshold), true);
}

static inline bool pointer_is_foreign(const void *data)
{
    size_t span = LOAD(fast_path.span);
    return __builtin_expect((uintptr_t)data - fast_path.base >= span, true);
}

static inline void fast_path_check_all_pointers(void)
{
    STORE(fast_path.span, SIZE_MAX);
}

/* Finds the next allocator. The process's first call does that, before it has threads. */
void next_resolve(void);

/* If the next allocator is glibc's. The others have such caches of their own. */
void fast_path_cache_small_blocks(void);

/* Whether code at this address belongs to libc or the loader. Their blocks are never routed, as a
 * library opened RTLD_DEEPBIND frees them straight into glibc. */
static inline bool next_is_system_code(const void *address)
{
    return (uintptr_t)address - fast_path.system_code[0].base < fast_path.system_code[0].size ||
           (uintptr_t)address - fast_path.system_code[1].base < fast_path.system_code[1].size;
}

static inline bool next_is_allocator_code(const void *address)
{
    return (uintptr_t)address - fast_path.next_code.base < fast_path.next_code.size;
}
