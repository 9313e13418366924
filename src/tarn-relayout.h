/* tarn: copies between layouts. */
#ifndef TARN_RELAYOUT_H
#define TARN_RELAYOUT_H

#include "tarn.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Relayout ----
 * Copies the k-th element of a source to the k-th element of a destination, each counted row-major
 * over its own dims. A side is a type and the address of its element (0, ..., 0), at any alignment.
 * The destination's gaps stay untouched. Source strides may be zero or negative.
 *
 * A pair of types is INVALID if their kinds, quantisations or element counts differ, or if the
 * destination may alias itself: in order of size, each stride must exceed the reach of those before
 * it. A pair of addresses is INVALID if one is NULL, or if the two spans, each from its lowest byte
 * to its highest, overlap. With no elements, any addresses succeed. */

typedef struct tarn_relayout tarn_relayout;

typedef enum tarn_relayout_method {
    TARN_RELAYOUT_NOTHING = 0,   /* there are no elements */
    TARN_RELAYOUT_COPY = 1,      /* one run of bytes */
    TARN_RELAYOUT_ROWS = 2,      /* a copy per run */
    TARN_RELAYOUT_TRANSPOSE = 3, /* dense [batch, height, width] of cells, last two swapped */
    TARN_RELAYOUT_PERMUTE = 4,   /* any other change of order, also in cache-sized blocks */
    TARN_RELAYOUT_WALK = 5       /* in order, element by element */
} tarn_relayout_method;

typedef enum tarn_relayout_kernels {
    TARN_RELAYOUT_BEST = 0, /* the fastest set that this processor runs */
    TARN_RELAYOUT_PORTABLE = 1,
    TARN_RELAYOUT_SSE2 = 2,
    TARN_RELAYOUT_AVX2 = 3,
    TARN_RELAYOUT_NEON = 4
} tarn_relayout_kernels;

typedef struct tarn_relayout_options {
    size_t struct_size;

    /* The most threads that share one run, the calling one included; 0 for 1. The relayout starts
     * the others, as many as its size repays, and keeps them until it is destroyed. */
    size_t threads;
    tarn_relayout_kernels kernels;
} tarn_relayout_options;

#define TARN_RELAYOUT_OPTIONS_INIT                           \
    {                                                        \
        sizeof(tarn_relayout_options), 0, TARN_RELAYOUT_BEST \
    }

typedef enum tarn_relayout_figure {
    TARN_RELAYOUT_METHOD = 0,  /* a tarn_relayout_method */
    TARN_RELAYOUT_KERNELS = 1, /* a tarn_relayout_kernels, never BEST */
    TARN_RELAYOUT_BYTES = 2,   /* copied by one run */
    TARN_RELAYOUT_THREADS = 3, /* that share one run, the calling one included */
    TARN_RELAYOUT_CELL = 4,    /* bytes that lie together on both sides, and so move as one */
    TARN_RELAYOUT_BATCH = 5,   /* this and the next two: the source of a TRANSPOSE; else 0 */
    TARN_RELAYOUT_HEIGHT = 6,
    TARN_RELAYOUT_WIDTH = 7
} tarn_relayout_figure;

/* Copies once, on the calling thread. Allocates nothing and keeps nothing. Fails with INVALID, or
 * with OVERFLOW if the bytes to copy do not fit in 63 bits. Thread-safe. */
tarn_status tarn_relayout_copy(const tarn_type *to_type, void *to, const tarn_type *from_type,
                               const void *from);

/* Prepares a relayout, which the caller destroys; the types need not outlive it. NULL options are
 * the defaults. Fails with INVALID (also for kernels that this processor lacks), OVERFLOW or
 * NO_MEMORY (also when a thread cannot start). Thread-safe. */
tarn_status tarn_relayout_create(const tarn_type *to_type, const tarn_type *from_type,
                                 const tarn_relayout_options *options, tarn_relayout **relayout);

/* Ends a relayout's threads and frees it; NULL is ignored. No run may be in progress. */
void tarn_relayout_destroy(tarn_relayout *relayout);

/* Copies, and allocates nothing. Fails with INVALID. Thread-safe: a run that finds the relayout's
 * threads busy, or gone after a fork, works alone. */
tarn_status tarn_relayout_run(tarn_relayout *relayout, void *to, const void *from);

/* For the caller's own threads: copies share number `part` of `parts`, on the calling thread.
 * Shares write separate bytes, and in any order add up to one run. Allocates nothing.
 * Fails with INVALID (also unless part < parts). Thread-safe. */
tarn_status tarn_relayout_run_part(const tarn_relayout *relayout, void *to, const void *from,
                                   size_t part, size_t parts);

/* Reads one figure; 0 for one that this release does not know. Thread-safe. */
uint64_t tarn_relayout_read(const tarn_relayout *relayout, tarn_relayout_figure figure);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
