/* The set that every x86-64 processor runs. */
#include "relayout/kernels/set.h"

#ifdef __x86_64__
#include <emmintrin.h>

#define TARGET
#define HAS_TRIPLES 0

typedef __m128i vec;

SPECIALISED vec load(const char *from)
{
    return _mm_loadu_si128((const void *)from);
}

SPECIALISED void store(char *to, vec value)
{
    _mm_storeu_si128((void *)to, value);
}

SPECIALISED void stream(char *to, vec value)
{
    _mm_stream_si128((void *)to, value);
}

#define load_lanes(from, step) load(from)
#define store_lanes(to, step, value) store(to, value)

SPECIALISED vec zip(vec a, vec b, size_t cell, bool high)
{
    switch (cell) {
    case 1:
        return high ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    case 2:
        return high ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    case 4:
        return high ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
    default:
        return high ? _mm_unpackhi_epi64(a, b) : _mm_unpacklo_epi64(a, b);
    }
}

/* The even or the odd cells, each where pack_evens looks for it. */
SPECIALISED vec alternate(vec value, size_t cell, bool odd)
{
    switch (cell) {
    case 1:
        return odd ? _mm_srli_epi16(value, 8) : _mm_and_si128(value, _mm_set1_epi16(0xff));
    case 2:
        return _mm_srai_epi32(odd ? value : _mm_slli_epi32(value, 16), 16);
    case 4:
        return odd ? _mm_srli_epi64(value, 32) : value;
    default:
        return odd ? _mm_srli_si128(value, 8) : value;
    }
}

SPECIALISED vec pack_evens(vec a, vec b, size_t cell)
{
    switch (cell) {
    case 1:
        return _mm_packus_epi16(a, b);
    case 2:
        return _mm_packs_epi32(a, b);
    case 4:
        return _mm_castps_si128(_mm_shuffle_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b), 0x88));
    default:
        return _mm_unpacklo_epi64(a, b);
    }
}

/* With no byte shuffle, this is the perfect shuffle of tiles.h, cut in the middle of the second
 * vector. */
SPECIALISED void split_three(vec *channels, const char *from, size_t cell)
{
    vec a = load(from);
    vec b = load(from + 16);
    vec c = load(from + 32);
    UNROLLED
    for (int rounds = __builtin_ctzl(16 / cell); rounds != 0; rounds--) {
        channels[0] = zip(a, _mm_srli_si128(b, 8), cell, false);
        channels[1] = zip(_mm_srli_si128(a, 8), c, cell, false);
        channels[2] = zip(b, _mm_srli_si128(c, 8), cell, false);
        a = channels[0];
        b = channels[1];
        c = channels[2];
    }
}

/* Undoes those shuffles: the even cells, then the odd ones. */
SPECIALISED void join_three(char *to, vec *channels, size_t cell)
{
    UNROLLED
    for (int rounds = __builtin_ctzl(16 / cell); rounds != 0; rounds--) {
        vec halves[6];
        UNROLLED
        for (size_t at = 0; at < 6; at++)
            halves[at] = alternate(channels[at % 3], cell, at >= 3);
        UNROLLED
        for (size_t at = 0; at < 3; at++)
            channels[at] = pack_evens(halves[2 * at], halves[2 * at + 1], cell);
    }
    UNROLLED
    for (size_t at = 0; at < 3; at++)
        store(to + 16 * at, channels[at]);
}

#include "relayout/kernels/tiles.h"

const struct kernels sse2_kernels = {
    .name = TARN_RELAYOUT_SSE2,
    .narrower = &portable_kernels,
    .choose = choose,
    .copy_runs = copy_runs,
    .stream_runs = stream_runs,
    .stream_tiles = stream_tiles,
    .stream_cells = stream_cells,
    .drain = drain_rows,
};
#endif
