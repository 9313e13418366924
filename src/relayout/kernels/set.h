/* The innermost loops of a relayout, in one set per instruction set.
 * A kernel reads and writes the bytes of its plane's cells and, unless it says so, no others. */
#pragma once

#include "relayout/axes.h"
#include "tarn.h"

#define LINE ((size_t)64)

/* Whole lines and whole wide cells, from few enough source rows for the processor to follow. */
#define BAND_BYTES (3 * LINE)

/* For code that is worth having only where its arguments are constants. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

/* Two axes of cells. In a transpose the source is `down.extent` rows of `across.extent` cells, so
 * that `across` is the source's inner axis and `down` the destination's. */
struct plane {
    size_t cell;
    struct axis down;
    struct axis across;
};

typedef void kernel(const struct plane *plane, char *to, const char *from);

/* Source rows to prefetch. */
struct prefetch {
    const char *row;
    ptrdiff_t pitch;
    size_t rows;
    size_t bytes; /* of each row */
    size_t at;
};

/* Rows that leave a stage (blocks.h) for the destination, each a piece of a longer run. They leave
 * in whole aligned lines: the rest waits in the line before its row, for the run's next piece. */
struct drain {
    char *to;
    ptrdiff_t to_pitch;
    char *stage;
    size_t stage_pitch;
    size_t rows;
    size_t bytes; /* of each row; at least a line */
    bool opens;   /* the runs start with these pieces */
    bool closes;
    bool streams;          /* past the caches */
    struct prefetch ahead; /* a line is fetched for each that is streamed */
};

struct kernels {
    tarn_relayout_kernels name;
    const struct kernels *narrower; /* takes the planes that this set declines */

    /* A vector kernel for a plane whose inner strides are one cell on both sides, or NULL. */
    kernel *(*choose)(const struct plane *plane);

    /* For any plane with cells of a line or more. The second stores past the caches, and is NULL
     * in a set that cannot. */
    kernel *copy_runs;
    kernel *stream_runs;

    /* Streams a transpose of 1, 2, 4 or 8-byte cells whose destination rows are whole aligned
     * lines, and prefetches the source `ahead` bytes on. NULL like stream_runs. */
    void (*stream_tiles)(const struct plane *plane, char *to, const char *from, ptrdiff_t ahead);

    /* For a transpose of 12, 16 or 24-byte cells: streams BAND_BYTES of each destination row, from
     * its first aligned line on. The source must have one more column. NULL like stream_runs. */
    kernel *stream_cells;

    void (*drain)(const struct drain *drain);
};

extern const struct kernels portable_kernels;
extern const struct kernels sse2_kernels;
extern const struct kernels avx2_kernels;
extern const struct kernels neon_kernels;

/* NULL if this processor lacks the set. */
const struct kernels *kernels_find(tarn_relayout_kernels name);

/* The fastest vector kernel for this plane, or NULL. */
kernel *kernels_vector(const struct kernels *set, const struct plane *plane);

/* The fastest kernel for this plane. */
kernel *kernels_choose(const struct kernels *set, const struct plane *plane);

/* Orders this thread's streamed stores before its later ones. */
void kernels_fence(void);

static inline bool plane_is_transpose(const struct plane *plane)
{
    return plane->down.to == (ptrdiff_t)plane->cell && plane->across.from == plane->down.to;
}

/* The length of the next block, with `left` cells to go. Rather than leave a sliver that no tile
 * fits, the last two blocks share. */
static inline size_t block_length(size_t left, size_t most)
{
    if (left <= most)
        return left;
    return left < most + most / 2 ? most / 2 : most;
}
