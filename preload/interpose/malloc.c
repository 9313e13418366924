/* The C allocation functions. Each passes a small block on in a few instructions, and has one exit
 * to a slow path. What the heap declines goes to the next allocator too, so that bad arguments and
 * a lack of memory get the answers that they would get without tarn. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "os/symbols.h"
#include "process/process.h"
#include "process/startup.h"

#define CALLER __builtin_return_address(0)

INLINED bool is_routable(size_t size, const void *caller)
{
    if (__builtin_expect(LOAD(startup_state) == STARTUP_READY, true))
        return !size_is_small(size) && !next_is_system_code(caller);
    next_resolve();
    /* The first big request sets tarn up, which changes the threshold. */
    return !size_is_small(size) && !next_is_system_code(caller) && startup_ready() &&
           !size_is_small(size);
}

/* One copy for all but malloc. */
NOINLINE void *slow_route(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    bool routable = is_routable(size, caller) && is_power_of_two(alignment);
    return routable ? process_get(size, alignment, zeroed, caller) : NULL;
}

NOINLINE void *slow_malloc(size_t size, const void *caller)
{
    if (mallocs_until_poll <= 0) {
        mallocs_until_poll = MALLOCS_PER_POLL;
        if (size_is_small(size))
            attach_poll(max_size(size, 16) * MALLOCS_PER_POLL);
    }
    void *data = is_routable(size, caller) ? process_get(size, 1, false, caller) : NULL;
    return data != NULL ? data : fast_path.next.malloc(size);
}

EXPORT void *malloc(size_t size)
{
    void *block = fast_path_take_block(size);
    if (LIKELY(block != NULL))
        return block;
    return size_is_small(size) && mallocs_until_poll > 0 ? fast_path.next.malloc(size)
                                                         : slow_malloc(size, CALLER);
}

NOINLINE void slow_free(void *data)
{
    if (process_owns(data, CALL_FREE))
        heap_free(&process_heap, data);
    else
        fast_path.next.free(data);
}

EXPORT void free(void *data)
{
    if (!pointer_is_foreign(data))
        slow_free(data);
    else if (!LIKELY(small_cache_give(data)))
        fast_path.next.free(data);
}

NOINLINE void *slow_calloc(size_t count, size_t size, const void *caller)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *data = slow_route(total, 1, true, caller);
    return data != NULL ? data : fast_path.next.calloc(count, size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    /* The next allocator refuses a product that has wrapped. */
    return size_is_small(count * size) ? fast_path.next.calloc(count, size)
                                       : slow_calloc(count, size, CALLER);
}

static void *realloc_buffer(void *data, size_t size, const void *caller)
{
    size_t old_size = heap_size(&process_heap, data, CALL_REALLOC);
    if (old_size == 0) {
        errno = ENOMEM;
        return NULL;
    }
    void *moved = is_routable(size, caller)
                      ? process_hand_out(heap_resize(&process_heap, data, old_size, size))
                      : NULL;
    if (moved != NULL)
        return moved;
    if (size != 0) {
        moved = fast_path.next.malloc(size);
        if (moved == NULL)
            return size <= old_size ? data : NULL;
        memcpy(moved, data, min_size(old_size, size));
    }
    heap_free(&process_heap, data);
    return moved;
}

NOINLINE void *slow_realloc(void *data, size_t size, const void *caller)
{
    if (data == NULL)
        return slow_malloc(size, caller);
    if (process_owns(data, CALL_REALLOC))
        return realloc_buffer(data, size, caller);
    void *moved = fast_path.next_knows_sizes ? slow_route(size, 1, false, caller) : NULL;
    if (moved == NULL)
        return fast_path.next.realloc(data, size);
    memcpy(moved, data, min_size(fast_path.next.usable_size(data), size));
    fast_path.next.free(data);
    return moved;
}

EXPORT void *realloc(void *data, size_t size)
{
    if (size_is_small(size) && pointer_is_foreign(data))
        return fast_path.next.realloc(data, size);
    return slow_realloc(data, size, CALLER);
}

static void *realloc_for_libc(void *data, size_t size)
{
    return slow_realloc(data, size, gnu_get_libc_version);
}

__attribute__((constructor)) static void patch_libc(void)
{
    int saved = errno;
    next_resolve();
    const struct link_map *own = symbols_own_object();
    const struct link_map *libc = symbols_definer(own, "gnu_get_libc_version");
    /* Its reallocarray, which a library opened RTLD_DEEPBIND gets, jumps to realloc and so leaves
     * no return address that would tell. Its calls get an entrance of their own. */
    if (symbols_definer(symbols_first_object(), "realloc") == own)
        symbols_redirect(libc, "realloc", realloc_for_libc);

    /* Whoever takes these from a handle to libc, as ctypes does, must be able to pass a buffer. A
     * library between tarn and libc would be sent back here by dlsym(RTLD_NEXT), for ever. */
    static const char *const names[] = {"free",    "realloc",  "malloc_usable_size", "malloc_trim",
                                        "mallopt", "mallinfo", "mallinfo2"};
    for (const char *const *name = names; name < names + COUNT_OF(names); name++) {
        if (libc != NULL && symbols_definer(own->l_next, *name) == libc)
            symbols_override(libc, *name,
                             strcmp(*name, "realloc") == 0 ? (void *)realloc_for_libc
                                                           : symbols_find(own, *name));
    }
    errno = saved;
}

NOINLINE int slow_posix_memalign(void **result, size_t alignment, size_t size, const void *caller)
{
    void *data = slow_route(size, alignment < sizeof data ? 0 : alignment, false, caller);
    if (data == NULL)
        return fast_path.next.posix_memalign(result, alignment, size);
    *result = data;
    return 0;
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    bool is_valid = alignment >= sizeof *result && is_power_of_two(alignment);
    void *block = LIKELY(is_valid) ? small_cache_take(size, alignment) : NULL;
    if (LIKELY(block != NULL)) {
        *result = block;
        return 0;
    }
    return size_is_small(size) ? fast_path.next.posix_memalign(result, alignment, size)
                               : slow_posix_memalign(result, alignment, size, CALLER);
}

/* `next` is read late, as the first call fills it in. */
NOINLINE void *slow_aligned(size_t alignment, size_t size, const void *caller,
                            void *(*const *next)(size_t alignment, size_t size))
{
    void *data = slow_route(size, alignment, false, caller);
    return data != NULL ? data : (*next)(alignment, size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return size_is_small(size)
               ? fast_path.next.aligned_alloc(alignment, size)
               : slow_aligned(alignment, size, CALLER, &fast_path.next.aligned_alloc);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return size_is_small(size) ? fast_path.next.memalign(alignment, size)
                               : slow_aligned(alignment, size, CALLER, &fast_path.next.memalign);
}

EXPORT void *valloc(size_t size)
{
    void *data = slow_route(size, sys_page_size(), false, CALLER);
    return data != NULL ? data : fast_path.next.valloc(size);
}

EXPORT void *pvalloc(size_t size)
{
    /* A size that wraps becomes 0, which is not routed. */
    void *data = slow_route(align_up(size, sys_page_size()), sys_page_size(), false, CALLER);
    return data != NULL ? data : fast_path.next.pvalloc(size);
}

EXPORT size_t malloc_usable_size(void *data)
{
    return process_owns(data, CALL_USABLE_SIZE) ? heap_size(&process_heap, data, CALL_USABLE_SIZE)
                                                : fast_path.next.usable_size(data);
}
