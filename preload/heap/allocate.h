/* The heap's calls for buffers, with their fast paths. Thread-safe; each leaves errno alone. */
#pragma once

#include "heap/heap.h"

/* Which function the program called, for the message about a bad pointer. */
enum heap_call {
    CALL_FREE,
    CALL_REALLOC,
    CALL_USABLE_SIZE
};

void *heap_get_slowly(struct heap *heap, size_t size, size_t alignment, bool zeroed,
                      const struct tarn_type *type);
void heap_free_slowly(struct heap *heap, void *data);

/* Returns NULL to decline. `type` is an adapter's, or NULL. `caller` may be NULL too. */
INLINED void *heap_get(struct heap *heap, size_t size, size_t alignment, bool zeroed,
                       const struct tarn_type *type, const void *caller)
{
    /* A private cache goes by sizes alone. */
    type = own_private_cache.cache != NULL ? NULL : type;
    bool is_cacheable = type == NULL && !zeroed && alignment <= 1 << ENTRY_PAGE_SHIFT;
    void *data = is_cacheable ? thread_cache_get(heap, size) : NULL;
    if (data == NULL)
        data = heap_get_slowly(heap, size, alignment, zeroed, type);
    if (size < LONG_LIVED_SMALLEST || zeroed || !vm_holds(&heap->vm, data))
        return sharer_hand_out(&heap->sharer, data, size);
    /* A plan has its pages touched on purpose. */
    bool stays = caller != NULL && !heap->follows_plan &&
                 long_lived_note_get(&heap->vm.long_lived, data, size, caller);
    if (stays || heap->vm.follows_nodes)
        vm_adapt_to_owner(&heap->vm, data, size, stays);
    return sharer_hand_out(&heap->sharer, data, size);
}

/* Returns 0 for a pointer that is not the heap's. Aborts on one that was, or that lies in the
 * workspace but is no live buffer. A signal handler that interrupted tarn can get 0 for any. */
size_t heap_size(struct heap *heap, const void *data, enum heap_call call);

/* Takes no lock for the workspace, and for nearly no foreign pointer. A signal handler that has
 * interrupted tarn cannot look a pointer up for a free; it is told yes, and the block leaks. */
static inline bool heap_owns(struct heap *heap, const void *data, enum heap_call call)
{
    return vm_holds(&heap->vm, data) ||
           (external_filter_may_hold(&heap->externals, data) &&
            ((call == CALL_FREE && reentry_is_inside) || heap_size(heap, data, call) != 0));
}

/* These two are for a pointer that the heap owns. The second returns NULL to decline. */
INLINED void heap_free(struct heap *heap, void *data)
{
    long_lived_note_free(&heap->vm.long_lived, data);
    if (!thread_cache_put(heap, data))
        heap_free_slowly(heap, data);
}

void *heap_resize(struct heap *heap, void *data, size_t old_size, size_t size);
