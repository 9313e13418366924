#include "relayout/blocks.h"

#include "base/arith.h"

#define STAGE_BYTES (40 * KIB)
#define CACHE_WAYS 8
#define CACHE_WAY_BYTES (4 * KIB)
#define SMALL_PLANE (8 * KIB)

/* Destination rows up to this long are not cut. */
#define SHORT_ROW (2 * LINE)

bool blocks_repay(const struct plane *plane)
{
    return plane->cell * plane->down.extent * plane->across.extent > SMALL_PLANE;
}

/* How many cells make about `bytes`: a whole number of tiles, where cells are small enough. */
static size_t cells_in(size_t bytes, size_t cell)
{
    size_t count = max_size(bytes / cell, 4);
    return count < 32 ? count : align_down(count, 32);
}

static void run_direct(const struct plane *plane, const struct kernels *set, char *to,
                       const char *from)
{
    /* A narrow plane has room for long blocks. */
    size_t cell = plane->cell;
    size_t height = cells_in(plane->across.extent <= 8 ? 4 * KIB : 512, cell);
    size_t width = cells_in(plane->down.extent <= 8 ? 4 * KIB : 256, cell);
    struct plane block = *plane;
    for (size_t x = 0; x < plane->across.extent; x += block.across.extent) {
        block.across.extent = block_length(plane->across.extent - x, width);
        for (size_t y = 0; y < plane->down.extent; y += block.down.extent) {
            block.down.extent = block_length(plane->down.extent - y, height);
            kernels_choose(set, &block)(
                &block, to + (ptrdiff_t)x * block.across.to + (ptrdiff_t)y * block.down.to,
                from + (ptrdiff_t)x * block.across.from + (ptrdiff_t)y * block.down.from);
        }
    }
}

/* Each destination row is a run, and each block adds a piece to the runs of its columns. */
static void run_staged(const struct plane *plane, const struct kernels *set, bool streams, char *to,
                       const char *from, char *stage)
{
    size_t cell = plane->cell;
    size_t piece = plane->across.extent <= 8 ? 1024 : cell == 1 ? 256 : 512;
    size_t height = cells_in(piece, cell);
    size_t pitch = piece + LINE;
    size_t width = cells_in(STAGE_BYTES / pitch, 1);
    width = min_size(width, 999);
    struct plane block = *plane;
    block.across.to = (ptrdiff_t)pitch;
    struct drain drain = {.to_pitch = plane->across.to,
                          .stage = stage + LINE,
                          .stage_pitch = pitch,
                          .streams = streams,
                          .ahead_pitch = plane->down.from};
    for (size_t x = 0; x < plane->across.extent; x += drain.rows) {
        drain.rows = block.across.extent = block_length(plane->across.extent - x, width);
        drain.ahead_bytes = drain.rows * cell;
        for (size_t y = 0; y < plane->down.extent; y += block.down.extent) {
            block.down.extent = block_length(plane->down.extent - y, height);
            const char *read = from + x * cell + (ptrdiff_t)y * block.down.from;
            kernels_choose(set, &block)(&block, drain.stage, read);

            size_t left = plane->down.extent - y - block.down.extent;
            drain.to = to + (ptrdiff_t)x * drain.to_pitch + y * cell;
            drain.bytes = block.down.extent * cell;
            drain.opens = y == 0;
            drain.closes = left == 0;
            /* The processor foresees a source that is read in one stream. */
            bool fetches = (streams || 0) && 1 && magnitude(block.down.from) > drain.ahead_bytes;
            drain.ahead_rows = fetches ? min_size(left, height) : 0;
            drain.ahead = left != 0 ? read + (ptrdiff_t)block.down.extent * block.down.from : NULL;
            set->drain(&drain);
        }
    }
}

/* Short rows with no gaps between them make the whole destination one run. */
static void run_joined(const struct plane *plane, const struct kernels *set, char *to,
                       const char *from, char *stage)
{
    size_t row = (size_t)plane->across.to;
    size_t width = cells_in(max_size(2048, 64 * row), row);
    struct plane block = *plane;
    struct drain drain = {.stage = stage + LINE, .rows = 1, .streams = true};
    for (size_t x = 0; x < plane->across.extent; x += block.across.extent) {
        block.across.extent = block_length(plane->across.extent - x, width);
        kernels_choose(set, &block)(&block, drain.stage, from + x * plane->cell);
        drain.to = to + x * row;
        drain.bytes = block.across.extent * row;
        drain.opens = x == 0;
        drain.closes = x + block.across.extent == plane->across.extent;
        set->drain(&drain);
    }
}

/* Whether a direct block's destination rows would crowd into one set of the first cache. */
static bool rows_collide(const struct plane *plane)
{
    size_t rows = min_size(plane->across.extent, cells_in(256, plane->cell));
    for (size_t apart = 1; apart * CACHE_WAYS < rows; apart *= 2) {
        size_t drift = LINE / CACHE_WAYS;
        if ((apart * (size_t)plane->across.to + drift) % CACHE_WAY_BYTES <= 2 * drift)
            return true;
    }
    return false;
}

void blocks_run(const struct plane *plane, const struct kernels *set, bool streams, char *to,
                const char *from)
{
    _Alignas(LINE) char stage[STAGE_BYTES];
    size_t row = plane->down.extent * plane->cell;
    bool stageable = plane_is_transpose(plane) && plane->cell <= LINE;
    if (stageable && row > SHORT_ROW && (streams || rows_collide(plane)))
        run_staged(plane, set, streams, to, from, stage);
    else if (stageable && row <= SHORT_ROW && streams && row == (size_t)plane->across.to)
        run_joined(plane, set, to, from, stage);
    else
        run_direct(plane, set, to, from);
}
