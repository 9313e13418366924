/* Transposes in registers, written once for every instruction set. A vector is one or more lanes of
 * 16 bytes, and each lane works on a tile of its own. Besides what runs.h asks for, the file that
 * includes this first defines:
 *
 *   load_lanes, store_lanes   a vector whose lanes lie `step` bytes apart
 *   zip                       the low or high halves of two lanes, their cells alternating
 *   split_three, join_three   between three-channel pixels in memory and a vector per channel
 *   transpose_triples         8 by 8 cells of 3 bytes, if it sets HAS_TRIPLES; with `spare`, it may
 *                             spoil the next 3 cells of each destination row */
#pragma once

#include "base/arith.h"
#include "relayout/kernels/runs.h"

#define LANE ((size_t)16)

/* A split prefetches this far on, so that its reads continue while a stage is drained. */
#define PIXELS_AHEAD (6 * KIB)

/* Interleaves the two halves of `count` vectors, log2(`factor`) times over. That multiplies
 * each cell's position by the factor, modulo the last position, which is what a transpose does. */
TARGET SPECIALISED void perfect_shuffle(vec *vectors, size_t count, size_t cell, size_t factor)
{
    UNROLLED
    for (int rounds = __builtin_ctzl(factor); rounds != 0; rounds--) {
        vec zipped[LANE];
        UNROLLED
        for (size_t at = 0; at < count; at++)
            zipped[at] = zip(vectors[at / 2], vectors[at / 2 + count / 2], cell, at % 2 != 0);
        UNROLLED
        for (size_t at = 0; at < count; at++)
            vectors[at] = zipped[at];
    }
}

/* A lane's width of source columns becomes as many destination rows, each a vector long. */
TARGET SPECIALISED void transpose_tile(char *to, ptrdiff_t to_pitch, const char *from,
                                       ptrdiff_t from_pitch, size_t cell)
{
    ptrdiff_t count = (ptrdiff_t)(LANE / cell);
    vec vectors[LANE];
    UNROLLED
    for (ptrdiff_t at = 0; at < count; at++)
        vectors[at] = load_lanes(from + at * from_pitch, count * from_pitch);
    perfect_shuffle(vectors, LANE / cell, cell, LANE / cell);
    UNROLLED
    for (ptrdiff_t at = 0; at < count; at++)
        store(to + at * to_pitch, vectors[at]);
}

/* The plane is at least one tile each way. The last ones step back, and overlap neighbours. */
TARGET SPECIALISED void transpose(struct plane plane, char *to, const char *from, size_t cell)
{
    size_t height = cell == 3 ? 8 : sizeof(vec) / cell;
    size_t width = cell == 3 ? 8 : LANE / cell;
    for (size_t row = 0; row < plane.down.extent; row += height) {
        size_t y = min_size(row, plane.down.extent - height);
        char *write = to + y * cell;
        const char *read = from + (ptrdiff_t)y * plane.down.from;
        for (size_t left = plane.across.extent - width;;) {
#if HAS_TRIPLES
            if (cell == 3)
                transpose_triples(write, plane.across.to, read, plane.down.from,
                                  y + height + 3 <= plane.down.extent);
            else
#endif
                transpose_tile(write, plane.across.to, read, plane.down.from, cell);
            if (left == 0)
                break;
            size_t step = min_size(left, width);
            left -= step;
            write += (ptrdiff_t)step * plane.across.to;
            read += step * cell;
        }
    }
}

/* Stacks tiles until they fill a line of each destination row, and streams those lines. A source
 * line lasts for four such stacks, and each prefetches a quarter of their rows. */
TARGET SPECIALISED void stream_stacks(struct plane plane, char *to, const char *from,
                                      ptrdiff_t ahead, size_t cell)
{
    size_t width = LANE / cell;
    ptrdiff_t pitch = plane.down.from;
    for (size_t column = 0; column < plane.across.extent; column += width) {
        size_t x = min_size(column, plane.across.extent - width);
        ptrdiff_t fetched = ahead + (ptrdiff_t)(column % (LINE / cell)) * pitch;
        for (size_t y = 0; y < plane.down.extent; y += LINE / cell) {
            const char *read = from + (ptrdiff_t)y * pitch + x * cell;
            char *write = to + (ptrdiff_t)x * plane.across.to + y * cell;
            _Alignas(LINE) char lines[LANE * LINE];
            UNROLLED
            for (size_t at = 0; at < LINE; at += sizeof(vec))
                transpose_tile(lines + at, LINE, read + (ptrdiff_t)(at / cell) * pitch, pitch,
                               cell);
            UNROLLED
            for (size_t at = 0; at < width; at++) {
                __builtin_prefetch((void *)((uintptr_t)read + (size_t)fetched + at * (size_t)pitch),
                                   0, 2);
                copy_line(write + (ptrdiff_t)at * plane.across.to, lines + at * LINE, true);
            }
        }
    }
}

TARGET static inline void stream_tiles(const struct plane *plane, char *to, const char *from,
                                       ptrdiff_t ahead)
{
    if (plane->cell == 1)
        stream_stacks(*plane, to, from, ahead, 1);
    else if (plane->cell == 2)
        stream_stacks(*plane, to, from, ahead, 2);
    else if (plane->cell == 4)
        stream_stacks(*plane, to, from, ahead, 4);
    else
        stream_stacks(*plane, to, from, ahead, 8);
}

/* A vector's worth of packed pixels becomes a piece of each channel's plane. */
TARGET SPECIALISED void split_tile(char *to, ptrdiff_t pitch, const char *from, size_t cell,
                                   size_t channels)
{
    vec vectors[LANE];
    UNROLLED
    for (size_t at = 0; at < channels * sizeof(vec); at += LINE)
        __builtin_prefetch((void *)((uintptr_t)from + PIXELS_AHEAD + at), 0, 2);
    if (channels == 3) {
        split_three(vectors, from, cell);
    } else {
        UNROLLED
        for (size_t at = 0; at < channels; at++)
            vectors[at] = load_lanes(from + at * LANE, (ptrdiff_t)(channels * LANE));
        perfect_shuffle(vectors, channels, cell, LANE / cell);
    }
    UNROLLED
    for (size_t at = 0; at < channels; at++)
        store(to + (ptrdiff_t)at * pitch, vectors[at]);
}

TARGET SPECIALISED void join_tile(char *to, const char *from, ptrdiff_t pitch, size_t cell,
                                  size_t channels)
{
    vec vectors[LANE];
    UNROLLED
    for (size_t at = 0; at < channels; at++)
        vectors[at] = load(from + (ptrdiff_t)at * pitch);
    if (channels == 3) {
        join_three(to, vectors, cell);
    } else {
        perfect_shuffle(vectors, channels, cell, channels);
        UNROLLED
        for (size_t at = 0; at < channels; at++)
            store_lanes(to + at * LANE, (ptrdiff_t)(channels * LANE), vectors[at]);
    }
}

/* There is at least a vector's worth of pixels. The first tile is cut short so that the rest store
 * at aligned addresses, where whole pixels allow that. */
TARGET SPECIALISED void convert(struct plane plane, char *to, const char *from, size_t cell,
                                size_t channels, bool splits)
{
    size_t last = (splits ? plane.down.extent : plane.across.extent) * cell - sizeof(vec);
    size_t gap = -(uintptr_t)to % sizeof(vec);
    if (!splits) /* 11 is a third, modulo 16 and 32. */
        gap = channels == 3 ? gap * 11 % sizeof(vec) : gap / channels;
    size_t next = gap >= cell ? align_down(gap, cell) : sizeof(vec);
    for (size_t at = 0;; at = min_size(next, last), next += sizeof(vec)) {
        if (splits)
            split_tile(to + at, plane.across.to, from + at * channels, cell, channels);
        else
            join_tile(to + at * channels, from + at, plane.down.from, cell, channels);
        if (at == last)
            return;
    }
}

#define DEFINE_TRANSPOSE(cell)                                                                 \
    TARGET static void transpose_##cell(const struct plane *plane, char *to, const char *from) \
    {                                                                                          \
        transpose(*plane, to, from, cell);                                                     \
    }

#define DEFINE_CONVERSION(name, cell, channels, splits)                            \
    TARGET static void name(const struct plane *plane, char *to, const char *from) \
    {                                                                              \
        convert(*plane, to, from, cell, channels, splits);                         \
    }

/* Cell sizes and channel counts that are too narrow for a square tile, and three channels. */
#define EACH_PIXEL(X) \
    X(1, 2) X(1, 3) X(1, 4) X(1, 8) X(2, 2) X(2, 3) X(2, 4) X(4, 2) X(4, 3) X(8, 3)

#define DEFINE_CONVERSIONS(cell, channels)                             \
    DEFINE_CONVERSION(split_##cell##_##channels, cell, channels, true) \
    DEFINE_CONVERSION(join_##cell##_##channels, cell, channels, false)

#define LIST_CONVERSIONS(cell, channels) \
    {cell, channels, split_##cell##_##channels, join_##cell##_##channels},

DEFINE_TRANSPOSE(1)
DEFINE_TRANSPOSE(2)
DEFINE_TRANSPOSE(4)
DEFINE_TRANSPOSE(8)
#if HAS_TRIPLES
DEFINE_TRANSPOSE(3)
#endif
EACH_PIXEL(DEFINE_CONVERSIONS)

static kernel *choose_conversion(const struct plane *plane)
{
    static const struct {
        size_t cell;
        size_t channels;
        kernel *split;
        kernel *join;
    } pixels[] = {EACH_PIXEL(LIST_CONVERSIONS)};

    size_t cell = plane->cell;
    bool splits = plane->across.extent < plane->down.extent;
    size_t channels = splits ? plane->across.extent : plane->down.extent;
    size_t count = splits ? plane->down.extent : plane->across.extent;
    ptrdiff_t pitch = splits ? plane->down.from : plane->across.to;
    if (count * cell < sizeof(vec) || pitch != (ptrdiff_t)(channels * cell))
        return NULL;
    for (size_t at = 0; at < COUNT_OF(pixels); at++) {
        if (pixels[at].cell == cell && pixels[at].channels == channels)
            return splits ? pixels[at].split : pixels[at].join;
    }
    return NULL;
}

static kernel *choose(const struct plane *plane)
{
    static kernel *const squares[] = {
        [1] = transpose_1, [2] = transpose_2, [4] = transpose_4, [8] = transpose_8};
    size_t cell = plane->cell;
#if HAS_TRIPLES
    if (cell == 3)
        return plane->down.extent >= 8 && plane->across.extent >= 8 ? transpose_3 : NULL;
#endif
    if (cell >= COUNT_OF(squares))
        return NULL;
    kernel *conversion = choose_conversion(plane);
    if (conversion != NULL)
        return conversion;
    bool fits = plane->down.extent * cell >= sizeof(vec) && plane->across.extent * cell >= LANE;
    return fits ? squares[cell] : NULL;
}
