/* The planner's part of tarn.h. */
#ifndef TARN_PACK_H
#define TARN_PACK_H

#include "tarn.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Packing ----
 * Gives buffers with known lifetimes their offsets in one block, so that no two overlap while both
 * live and the block is low. Fast heuristics come first, then a search, which ends at the lower
 * bound, at the capacity or with its budget. */

/* This struct never grows: further properties will come as arrays in the options. */
typedef struct tarn_pack_buffer {
    uint64_t lower; /* it lives over [lower, upper), in any unit of time */
    uint64_t upper;
    size_t size;
    size_t alignment; /* of its offset, a power of two; 0 for 1 */
} tarn_pack_buffer;

#define TARN_PACK_DEFAULT_STEPS UINT64_C(100000000)
#define TARN_PACK_ANY_STEPS UINT64_MAX

typedef struct tarn_pack_options {
    size_t struct_size;
    size_t alignment; /* of every offset, and sizes are rounded up to it; 0 for 1 */

    /* Stop at the first packing that fits in this, or on proof that none does.
     * TARN_NO_LIMIT asks for the lowest packing instead, ... */
    size_t capacity;
    double tolerance; /* ... and one within this fraction of the bound (0.01) is low enough */

    /* The search's budget; a step takes a few nanoseconds. 0 leaves only the heuristics. The same
     * arguments give the same offsets on every machine, unless the time-out strikes.
     * TARN_PACK_ANY_STEPS sets no budget: without a time-out, the call may then never return. */
    uint64_t steps;

    /* Ends the heuristics too, but for a first packing and the check; 0 for none. */
    uint64_t timeout_ns;
} tarn_pack_options;

#define TARN_PACK_OPTIONS_INIT                                                       \
    {                                                                                \
        sizeof(tarn_pack_options), 0, TARN_NO_LIMIT, 0.0, TARN_PACK_DEFAULT_STEPS, 0 \
    }

typedef struct tarn_pack_result {
    size_t struct_size;
    size_t height;  /* where the highest buffer ends */
    size_t peak;    /* the most bytes that live at once */
    size_t bound;   /* no packing is lower than this; at least the peak */
    uint64_t steps; /* taken by the search */
    bool timed_out;
} tarn_pack_result;

#define TARN_PACK_RESULT_INIT                       \
    {                                               \
        sizeof(tarn_pack_result), 0, 0, 0, 0, false \
    }

/* Writes the lowest packing found to `offsets`, one per buffer, after checking it. A buffer with
 * no bytes or an empty lifetime gets 0. NULL options are the defaults; `result` may be NULL.
 * Missing the capacity is no failure: the height is then above it, and so is the bound if no
 * packing fits. Fails with INVALID (upper < lower, an alignment, the tolerance), OVERFLOW (sizes
 * and alignments add up to more than 2^60, or 2^31 buffers) or NO_MEMORY.
 * It keeps no pointer and no state, and runs on the calling thread alone. Thread-safe. */
tarn_status tarn_pack(const tarn_pack_buffer *buffers, size_t count,
                      const tarn_pack_options *options, size_t *offsets, tarn_pack_result *result);

/* Checks offsets from any source, in O(n log n), and gives their height unless that is NULL.
 * Fails with INVALID (as above, a misaligned offset, two live buffers that overlap), OVERFLOW or
 * NO_MEMORY. It keeps no pointer. Thread-safe. */
tarn_status tarn_pack_check(const tarn_pack_buffer *buffers, size_t count, const size_t *offsets,
                            size_t *height);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
