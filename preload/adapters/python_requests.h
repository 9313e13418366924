/* Marks where a Python server begins a request, and where a program calls its model.
 *
 * A profiling or frame hook would slow the interpreter and get in the way of debuggers. But each of
 * these functions makes one object that CPython keeps no free list of, and tarn already stands
 * before the allocator. So a block of such a size is the cue to look at the innermost frame. */
#pragma once

#include "adapters/pymalloc.h"
#include "os/sys.h"
#include "stack/python/layout.h"

extern HIDDEN bool python_request_cues[PYMALLOC_LARGEST + 1];

static inline bool python_requests_is_cue(size_t size)
{
    return size <= PYMALLOC_LARGEST &&
           __atomic_load_n(&python_request_cues[size], __ATOMIC_RELAXED);
}

/* With the GIL, before a block of a cue's size is allocated. */
void python_requests_look(const struct layout *layout, size_t size);

void python_requests_note_sample(void);
