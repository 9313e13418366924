/* The set that every little-endian aarch64 processor runs. It does not store past the caches. */
#include "relayout/kernels/set.h"

#ifdef __AARCH64EL__
#include <arm_neon.h>

#define TARGET
#define HAS_TRIPLES 1

typedef uint8x16_t vec;

SPECIALISED vec load(const char *from)
{
    return vld1q_u8((const uint8_t *)from);
}

SPECIALISED void store(char *to, vec value)
{
    vst1q_u8((uint8_t *)to, value);
}

#define stream store
#define load_lanes(from, step) load(from)
#define store_lanes(to, step, value) store(to, value)

#define ZIP(type, suffix) \
    (vec)(high ? vzip2q_##suffix((type)a, (type)b) : vzip1q_##suffix((type)a, (type)b))

SPECIALISED vec zip(vec a, vec b, size_t cell, bool high)
{
    switch (cell) {
    case 1:
        return ZIP(uint8x16_t, u8);
    case 2:
        return ZIP(uint16x8_t, u16);
    case 4:
        return ZIP(uint32x4_t, u32);
    default:
        return ZIP(uint64x2_t, u64);
    }
}

/* The structure loads and stores take any alignment. */
#define SPLIT(shape, suffix)                                    \
    do {                                                        \
        shape##x3_t three = vld3q_##suffix((const void *)from); \
        channels[0] = (vec)three.val[0];                        \
        channels[1] = (vec)three.val[1];                        \
        channels[2] = (vec)three.val[2];                        \
    } while (0)

#define JOIN(shape, suffix)                                                            \
    do {                                                                               \
        shape##x3_t three = {                                                          \
            {(shape##_t)channels[0], (shape##_t)channels[1], (shape##_t)channels[2]}}; \
        vst3q_##suffix((void *)to, three);                                             \
    } while (0)

SPECIALISED void split_three(vec *channels, const char *from, size_t cell)
{
    if (cell == 1)
        SPLIT(uint8x16, u8);
    else if (cell == 2)
        SPLIT(uint16x8, u16);
    else if (cell == 4)
        SPLIT(uint32x4, u32);
    else
        SPLIT(uint64x2, u64);
}

SPECIALISED void join_three(char *to, vec *channels, size_t cell)
{
    if (cell == 1)
        JOIN(uint8x16, u8);
    else if (cell == 2)
        JOIN(uint16x8, u16);
    else if (cell == 4)
        JOIN(uint32x4, u32);
    else
        JOIN(uint64x2, u64);
}

/* Splits the channels as it loads, shuffles each as 8 by 8 bytes, and joins them as it stores. */
SPECIALISED void transpose_triples(char *to, ptrdiff_t to_pitch, const char *from,
                                   ptrdiff_t from_pitch, bool spare)
{
    (void)spare;
    uint8x8x3_t rows[8];
    UNROLLED
    for (ptrdiff_t at = 0; at < 8; at++)
        rows[at] = vld3_u8((const uint8_t *)(from + at * from_pitch));
    UNROLLED
    for (size_t step = 0; step < 9; step++) {
        size_t channel = step / 3;
        uint8x8x2_t zipped[4];
        UNROLLED
        for (size_t at = 0; at < 4; at++)
            zipped[at] = vzip_u8(rows[at].val[channel], rows[at + 4].val[channel]);
        UNROLLED
        for (size_t at = 0; at < 8; at++)
            rows[at].val[channel] = zipped[at / 2].val[at % 2];
    }
    UNROLLED
    for (ptrdiff_t at = 0; at < 8; at++)
        vst3_u8((uint8_t *)(to + at * to_pitch), rows[at]);
}

#include "relayout/kernels/tiles.h"

const struct kernels neon_kernels = {
    .name = TARN_RELAYOUT_NEON,
    .narrower = &portable_kernels,
    .choose = choose,
    .copy_runs = copy_runs,
    .drain = drain_rows,
};
#endif
