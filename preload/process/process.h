/* The process's one heap, as the exported calls and the adapters use it. */
#pragma once

#include "heap/allocate.h"
#include "process/attach.h"
#include "process/fast_path.h"
#include "process/type_hint.h"

extern HIDDEN struct heap process_heap;

/* Whether a pointer is the heap's, and not the next allocator's. This is the one answer: the range
 * check of pointer_is_foreign only spares most calls the question. */
INLINED bool process_owns(const void *data, enum heap_call call)
{
    if (heap_owns(&process_heap, data, call))
        return true;
    next_resolve();
    return false;
}

/* Every buffer passes through here before the program sees it, so that its free finds the heap. */
INLINED void *process_hand_out(void *data)
{
    if (data != NULL && pointer_is_foreign(data))
        fast_path_check_all_pointers();
    return data;
}

/* As heap_get, with the type that an adapter has announced. */
INLINED void *process_get(size_t size, size_t alignment, bool zeroed, const void *caller)
{
    /* A signal handler that interrupted tarn must leave the hint alone. */
    if (reentry_is_inside)
        return NULL;
    if (attach_is_due(&process_heap.live))
        attach_attend(caller);
    return process_hand_out(
        heap_get(&process_heap, size, alignment, zeroed, type_hint_take(size), caller));
}
