/* What tarn reads of glibc's heap. A block lies in a chunk. The word before the block has the
 * chunk's size, with flags in its low bits. If the chunk before is free, the word before that has
 * its size. This has held since glibc 2.3, and small_cache_start checks it. */
#pragma once

#include "os/sys.h"

#define CHUNK_STEP ((size_t)16)
#define CHUNK_OVERHEAD sizeof(size_t)
#define CHUNK_SMALLEST 32
#define CHUNK_PREVIOUS_IN_USE 1
#define CHUNK_OTHER_ARENA 4

INLINED size_t chunk_for(size_t size)
{
    return max_size((size + CHUNK_OVERHEAD + CHUNK_STEP - 1) & -CHUNK_STEP, CHUNK_SMALLEST);
}

/* A mapped chunk keeps its flag, and so is no multiple of the step. Other threads change the flag
 * for the chunk before. */
INLINED size_t chunk_of(const size_t *block)
{
    return __atomic_load_n(&block[-1], __ATOMIC_RELAXED) &
           ~(size_t)(CHUNK_PREVIOUS_IN_USE | CHUNK_OTHER_ARENA);
}
