/* The start of every get, for the entry points to inline: a shelf if that will do, or the router.
 */
#pragma once

#include "heap/size_cache.h"
#include "heap/state.h"
#include "heap/thread_cache.h"
#include "heap/type_hint.h"
#include "vm/numa.h"

/* `type` is an adapter's, or NULL. */
void *heap_get_from_router(size_t size, size_t alignment, bool zeroed,
                           const struct tarn_type *type);

INLINED void *heap_get_inline(size_t size, size_t alignment, bool zeroed)
{
    /* A signal handler that interrupted tarn must leave the pending type alone. */
    if (heap_self.inside)
        return NULL;
    const struct tarn_type *type = type_hint_take(size);
    bool is_plain = type == NULL && !zeroed && alignment <= 1 << TICKET_PAGE_SHIFT;
    void *data = is_plain ? shelves_get(size) : NULL;
    if (data == NULL)
        data = heap_get_from_router(size, alignment, zeroed, type);
    if (size >= HOMES_CHUNK && nodes_are_several && !zeroed)
        nodes_bring_home(data, size);
    return data;
}
