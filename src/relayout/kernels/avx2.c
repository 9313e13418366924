/* The set for x86-64 processors with AVX2: two lanes, and byte shuffles within each. */
#include "relayout/kernels/set.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))
#define HAS_TRIPLES 1

typedef __m256i vec;

TARGET SPECIALISED vec load(const char *from)
{
    return _mm256_loadu_si256((const void *)from);
}

TARGET SPECIALISED void store(char *to, vec value)
{
    _mm256_storeu_si256((void *)to, value);
}

TARGET SPECIALISED void stream(char *to, vec value)
{
    _mm256_stream_si256((void *)to, value);
}

TARGET SPECIALISED vec load_lanes(const char *from, ptrdiff_t step)
{
    return _mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
}

TARGET SPECIALISED void store_lanes(char *to, ptrdiff_t step, vec value)
{
    _mm256_storeu2_m128i((void *)(to + step), (void *)to, value);
}

TARGET SPECIALISED vec zip(vec a, vec b, size_t cell, bool high)
{
    switch (cell) {
    case 1:
        return high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    case 2:
        return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    case 4:
        return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    default:
        return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
    }
}

/* A constant whose lanes hold byte(0, ...) to byte(15, ...). */
#define FOUR_BYTES(byte, at, ...)                                   \
    (char)byte(at, __VA_ARGS__), (char)byte((at) + 1, __VA_ARGS__), \
        (char)byte((at) + 2, __VA_ARGS__), (char)byte((at) + 3, __VA_ARGS__)
#define TABLE(byte, ...)                                                                  \
    _mm256_broadcastsi128_si256(                                                          \
        _mm_setr_epi8(FOUR_BYTES(byte, 0, __VA_ARGS__), FOUR_BYTES(byte, 4, __VA_ARGS__), \
                      FOUR_BYTES(byte, 8, __VA_ARGS__), FOUR_BYTES(byte, 12, __VA_ARGS__)))

/* Three lanes of pixels hold each channel exactly once at every position, as 3 is prime to the
 * number of cells in a lane. So two blends collect a channel, and one shuffle puts it in order. */

SPECIALISED int holds_channel(size_t byte, size_t cell, size_t lane, size_t channel)
{
    return (lane * 16 + byte) / cell % 3 == channel ? -1 : 0;
}

SPECIALISED size_t packed_position(size_t byte, size_t cell, size_t channel)
{
    return ((byte / cell * 3 + channel) * cell + byte % cell) % 16;
}

/* The inverse: 11 is a third, modulo 16. */
SPECIALISED size_t planar_position(size_t byte, size_t cell, size_t channel)
{
    return ((byte / cell + 16 - channel) * 11 * cell + byte % cell) % 16;
}

TARGET SPECIALISED void split_three(vec *channels, const char *from, size_t cell)
{
    vec a = load_lanes(from, 48);
    vec b = load_lanes(from + 16, 48);
    vec c = load_lanes(from + 32, 48);
    UNROLLED
    for (size_t at = 0; at < 3; at++) {
        vec mixed = _mm256_blendv_epi8(a, b, TABLE(holds_channel, cell, 1, at));
        mixed = _mm256_blendv_epi8(mixed, c, TABLE(holds_channel, cell, 2, at));
        channels[at] = _mm256_shuffle_epi8(mixed, TABLE(packed_position, cell, at));
    }
}

TARGET SPECIALISED void join_three(char *to, vec *channels, size_t cell)
{
    vec lanes[3];
    UNROLLED
    for (size_t at = 0; at < 3; at++)
        channels[at] = _mm256_shuffle_epi8(channels[at], TABLE(planar_position, cell, at));
    UNROLLED
    for (size_t at = 0; at < 3; at++) {
        vec mixed = _mm256_blendv_epi8(channels[0], channels[1], TABLE(holds_channel, cell, at, 1));
        lanes[at] = _mm256_blendv_epi8(mixed, channels[2], TABLE(holds_channel, cell, at, 2));
    }
    store(to, _mm256_permute2x128_si256(lanes[0], lanes[1], 0x20));
    store(to + 32, _mm256_blend_epi32(lanes[2], lanes[0], 0xf0));
    store(to + 64, _mm256_permute2x128_si256(lanes[1], lanes[2], 0x31));
}

SPECIALISED size_t widened_position(size_t byte, size_t skipped)
{
    return (skipped + byte / 4 * 3 + byte % 4) % 16;
}

SPECIALISED size_t narrowed_position(size_t byte, size_t cell)
{
    return (byte / cell * 4 + byte % cell) % 16;
}

/* Widens the cells to 4 bytes, transposes four columns at a time, and narrows them again. The
 * second load of a row ends with the tile, so nothing outside it is read. */
TARGET SPECIALISED void transpose_triples(char *to, ptrdiff_t to_pitch, const char *from,
                                          ptrdiff_t from_pitch, bool spare)
{
    UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        vec rows[4];
        UNROLLED
        for (ptrdiff_t at = 0; at < 4; at++) {
            vec row = load_lanes(from + at * from_pitch + 8 * half, 4 * from_pitch);
            rows[at] = _mm256_shuffle_epi8(row, TABLE(widened_position, 4 * (size_t)half));
        }
        UNROLLED
        for (ptrdiff_t at = 0; at < 4; at++) {
            vec column = zip(zip(rows[0], rows[1], 4, at >= 2), zip(rows[2], rows[3], 4, at >= 2),
                             8, at % 2 != 0);
            column = _mm256_shuffle_epi8(column, TABLE(narrowed_position, 3));
            column = _mm256_permutevar8x32_epi32(column, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 6, 6));
            char *write = to + (4 * half + at) * to_pitch;
            if (spare) {
                store(write, column);
            } else {
                _mm_storeu_si128((void *)write, _mm256_castsi256_si128(column));
                _mm_storel_epi64((void *)(write + 16), _mm256_extracti128_si256(column, 1));
            }
        }
    }
}

#include "relayout/kernels/tiles.h"

const struct kernels avx2_kernels = {
    .name = TARN_RELAYOUT_AVX2,
    .narrower = &sse2_kernels,
    .choose = choose,
    .copy_runs = copy_runs,
    .stream_runs = stream_runs,
    .stream_tiles = stream_tiles,
    .stream_cells = stream_cells,
    .drain = drain_rows,
};
#endif
