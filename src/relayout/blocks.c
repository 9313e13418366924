#include "relayout/blocks.h"

#include "base/arith.h"
#include "relayout/kernels/cells.h"

#define STAGE_BYTES (40 * KIB)
#define SMALL_PLANE (8 * KIB)
#define BATCH_BLOCK 64

/* A band writes to a page per column, and those must stay in the TLB. */
#define BAND_COLUMNS 512

/* The first cache of most processors. Addresses a multiple of one way apart share a set. */
#define CACHE_WAYS 8
#define CACHE_WAY_BYTES (4 * KIB)

/* The bytes that a direct block takes of each row, on both sides. */
#define DIRECT_ROW 512

/* With this few cells one way, as with an image's channels, a block can be long the other way. */
#define NARROW 8

/* Destination rows up to this long are not worth a run each. */
#define SHORT_ROW (8 * LINE)

bool blocks_needed(const struct plane *plane)
{
    return plane->cell * plane->down.extent * plane->across.extent > SMALL_PLANE;
}

/* How many cells make about `bytes`: a whole number of tiles, where cells are small enough. */
static size_t cells_in(size_t bytes, size_t cell)
{
    size_t count = max_size(bytes / cell, 4);
    return count < 32 ? count : align_down(count, 32);
}

/* Whether this many rows would crowd into one set of the first cache. */
static bool collide(size_t rows, ptrdiff_t pitch)
{
    size_t drift = LINE / CACHE_WAYS;
    for (size_t apart = 1; apart * CACHE_WAYS < rows; apart *= 2) {
        if ((apart * (size_t)pitch + drift) % CACHE_WAY_BYTES <= 2 * drift)
            return true;
    }
    return false;
}

static void run_direct(const struct plane *plane, const struct kernels *set, char *to,
                       const char *from)
{
    size_t cell = plane->cell;
    size_t height = cells_in(plane->across.extent <= NARROW ? 4 * KIB : DIRECT_ROW, cell);
    size_t width = cells_in(plane->down.extent <= NARROW ? 4 * KIB : DIRECT_ROW, cell);
    struct plane block = *plane;
    for (size_t x = 0; x < plane->across.extent; x += block.across.extent) {
        block.across.extent = block_length(plane->across.extent - x, width);
        for (size_t y = 0; y < plane->down.extent; y += block.down.extent) {
            block.down.extent = block_length(plane->down.extent - y, height);
            kernel *move = kernels_choose(set, &block);
            move(&block, to + (ptrdiff_t)x * block.across.to + (ptrdiff_t)y * block.down.to,
                 from + (ptrdiff_t)x * block.across.from + (ptrdiff_t)y * block.down.from);
        }
    }
}

/* The source of the block that starts at row `y` and column `x`, if there is one. A few long
 * rows, or packed pixels, need no such help. */
static struct prefetch block_at(const struct plane *plane, const char *from, size_t y,
                                size_t height, size_t x, size_t width)
{
    if (x == plane->across.extent || plane->down.extent <= NARROW ||
        magnitude(plane->down.from) < LINE)
        return (struct prefetch){0};
    struct prefetch ahead = {.row = from + (ptrdiff_t)y * plane->down.from + x * plane->cell,
                             .pitch = plane->down.from,
                             .rows = block_length(plane->down.extent - y, height),
                             .bytes = block_length(plane->across.extent - x, width) * plane->cell};
    if (ahead.pitch == (ptrdiff_t)ahead.bytes) {
        ahead.bytes *= ahead.rows;
        ahead.rows = 1;
    }
    return ahead;
}

/* Each destination row is a run, and each block adds a piece to the runs of its columns. */
static void run_staged(const struct plane *plane, const struct kernels *set, struct drain drain,
                       const char *from)
{
    /* About square blocks, so that both sides see long runs. */
    size_t cell = plane->cell;
    size_t piece = cell <= 2 ? 256 : cell <= 8 ? 512 : KIB;
    if (plane->across.extent <= NARROW)
        piece = 2 * KIB;
    size_t height = cells_in(piece, cell);
    size_t width = cells_in(STAGE_BYTES / (piece + LINE), 1);
    struct plane block = *plane;
    drain.stage_pitch = piece + LINE;
    drain.to_pitch = plane->across.to;
    block.across.to = (ptrdiff_t)drain.stage_pitch;
    char *to = drain.to;
    for (size_t x = 0; x < plane->across.extent; x += drain.rows) {
        drain.rows = block.across.extent = block_length(plane->across.extent - x, width);
        for (size_t y = 0; y < plane->down.extent; y += block.down.extent) {
            block.down.extent = block_length(plane->down.extent - y, height);
            kernel *move = kernels_choose(set, &block);
            move(&block, drain.stage, from + x * cell + (ptrdiff_t)y * block.down.from);

            drain.to = to + (ptrdiff_t)x * drain.to_pitch + y * cell;
            drain.bytes = block.down.extent * cell;
            drain.opens = y == 0;
            drain.closes = y + block.down.extent == plane->down.extent;
            if (drain.closes)
                drain.ahead = block_at(plane, from, 0, height, x + drain.rows, width);
            else
                drain.ahead = block_at(plane, from, y + block.down.extent, height, x, width);
            set->drain(&drain);
        }
    }
}

/* Short rows with no gaps between them make the whole destination one run. */
static void run_joined(const struct plane *plane, const struct kernels *set, struct drain drain,
                       const char *from)
{
    size_t row = (size_t)plane->across.to;
    size_t width = cells_in(max_size(2 * KIB, 64 * row), row);
    struct plane block = *plane;
    drain.rows = 1;
    drain.opens = true;
    for (size_t x = 0; x < plane->across.extent; drain.to += drain.bytes, drain.opens = false) {
        block.across.extent = block_length(plane->across.extent - x, width);
        kernel *move = kernels_choose(set, &block);
        move(&block, drain.stage, from + x * plane->cell);

        x += block.across.extent;
        drain.bytes = block.across.extent * row;
        drain.closes = x == plane->across.extent;
        drain.ahead = block_at(plane, from, 0, plane->down.extent, x, width);
        set->drain(&drain);
    }
}

/* Whether source rows that are read together, and more than once, would evict each other. */
static bool reads_collide(const struct plane *plane)
{
    return collide(min_size(plane->down.extent, 32), plane->down.from);
}

/* Wide cells need no shuffles, so a destination row can be gathered from any start of a line. */
static bool streams_cells(const struct plane *plane)
{
    return (plane->cell == 12 || plane->cell == 16 || plane->cell == 24) &&
           plane->across.extent > NARROW && !reads_collide(plane);
}

/* The rows' ragged ends and the last column are stored in the ordinary way. */
static void run_banded(const struct plane *plane, const struct kernels *set, char *to,
                       const char *from)
{
    size_t cell = plane->cell;
    size_t margin = (LINE + cell - 1) / cell;
    size_t band = BAND_BYTES / cell;
    size_t last = plane->across.extent - 1;
    struct plane part = *plane;
    for (size_t x = 0; x < last; x += part.across.extent) {
        part.across.extent = block_length(last - x, BAND_COLUMNS);
        char *write = to + (ptrdiff_t)x * part.across.to;
        const char *read = from + x * cell;
        part.down.extent = margin;
        run_direct(&part, set, write, read);
        for (part.down.extent = plane->down.extent; part.down.extent > band + margin;
             part.down.extent -= band) {
            set->stream_cells(&part, write, read);
            write += BAND_BYTES;
            read += (ptrdiff_t)band * part.down.from;
        }
        run_direct(&part, set, write, read);
    }
    part.down = plane->down;
    part.across.extent = 1;
    move_cells(&part, to + (ptrdiff_t)last * part.across.to, from + last * cell);
}

/* Where every destination row is whole aligned lines, tiles can stream with no stage. */
static bool streams_tiles(const struct plane *plane, const char *to)
{
    size_t cell = plane->cell;
    size_t ends = (uintptr_t)to | (size_t)plane->across.to | plane->down.extent * cell;
    /* With cells of one byte, the stage copes no better with collisions. */
    return cell <= 8 && is_power_of_two(cell) && ends % LINE == 0 &&
           plane->across.extent * cell >= LINE && (cell == 1 || !reads_collide(plane));
}

static void run_streamed(const struct plane *plane, const struct kernels *set, char *to,
                         const char *from)
{
    size_t cell = plane->cell;
    size_t height = 2 * LINE / cell;
    size_t width = 4 * LINE / cell;
    struct plane block = *plane;
    for (size_t y = 0; y < plane->down.extent; y += block.down.extent) {
        block.down.extent = min_size(plane->down.extent - y, height);
        const char *band = from + (ptrdiff_t)y * plane->down.from;
        for (size_t x = 0; x < plane->across.extent; x += block.across.extent) {
            block.across.extent = block_length(plane->across.extent - x, width);
            bool turns = x + block.across.extent == plane->across.extent;
            ptrdiff_t ahead =
                turns ? (ptrdiff_t)block.down.extent * plane->down.from - (ptrdiff_t)(x * cell)
                      : (ptrdiff_t)(block.across.extent * cell);
            set->stream_tiles(&block, to + (ptrdiff_t)x * plane->across.to + y * cell,
                              band + x * cell, ahead);
        }
    }
}

void blocks_run(const struct plane *plane, const struct kernels *set, bool streams, char *to,
                const char *from)
{
    if (!plane_is_transpose(plane) || plane->cell > LINE) {
        run_direct(plane, set, to, from);
        return;
    }
    _Alignas(LINE) char stage[STAGE_BYTES];
    size_t row = plane->down.extent * plane->cell;
    size_t rows = min_size(plane->across.extent, DIRECT_ROW / 2 / plane->cell);
    bool joined = row <= SHORT_ROW && row == (size_t)plane->across.to;
    struct drain drain = {
        .to = to, .stage = stage + LINE, .streams = streams && (joined || row > SHORT_ROW)};
    if (streams && streams_tiles(plane, to))
        run_streamed(plane, set, to, from);
    else if (drain.streams && joined)
        run_joined(plane, set, drain, from);
    else if (drain.streams && streams_cells(plane))
        run_banded(plane, set, to, from);
    else if (drain.streams || (row > 2 * LINE && collide(rows, plane->across.to)))
        run_staged(plane, set, drain, from);
    else
        run_direct(plane, set, to, from);
}

void blocks_run_batch(const struct plane *plane, struct axis batch, char *to, const char *from)
{
    struct plane slice = {plane->cell, plane->down, batch};
    for (size_t first = 0; first < batch.extent; first += slice.across.extent) {
        slice.across.extent = min_size(batch.extent - first, BATCH_BLOCK);
        for (ptrdiff_t x = 0; x < (ptrdiff_t)plane->across.extent; x++)
            move_cells(&slice, to + (ptrdiff_t)first * batch.to + x * plane->across.to,
                       from + (ptrdiff_t)first * batch.from + x * plane->across.from);
    }
}
