/* CPython's own allocators, pymalloc and mimalloc, sampled as malloc is.
 *
 * tarn wraps them with PyMem_SetAllocator, which is safe only while no other thread runs Python. It
 * must also come after the interpreter has chosen its allocators, and before tracemalloc starts,
 * whose stop would remove any later wrapper. Each initialisation maps memory at such a moment:
 * pymalloc's first arena, or else the stack of the first Python frame. A recording that begins
 * later wraps pymalloc from an allocation that is made with the GIL, and unwraps it at its end.
 *
 * What the interpreter passes on to malloc is sampled there, and not here. */
#pragma once

#include "base/arith.h"

#define MIMALLOC_LARGEST_CLASS (8 * KIB)

/* mimalloc has four size classes to each doubling. The end of a larger block is never touched. */
static inline size_t python_objects_mimalloc_size(size_t size)
{
    if (size <= sizeof(void *))
        return sizeof(void *);
    if (size > MIMALLOC_LARGEST_CLASS)
        return size;
    return align_up(size, (size_t)1 << (61 - __builtin_clzl((size - 1) | 64)));
}

/* For each anonymous mapping, after it is made. Does nothing unless the process samples. */
void python_objects_after_map(const void *data, size_t size, const void *caller);
