/* Which pages of a workspace are held, and since when they have been unused. A page that is not
 * held is fresh: it costs nothing, and reads as zero where the backing is anonymous memory.
 *
 * Pages are grouped in chunks, each one huge page. Time enters only through ticks, so that a replay
 * of the same calls ends in the same state. Knows nothing of buffers, and takes no lock. */
#pragma once

#include "engine/extents.h"
#include "tarn.h"

/* An idle_since that means "used since the last tick". Others are a tick's time plus 1. */
#define RESIDENCY_IN_USE 0

struct residency {
    const tarn_backing *backing;
    char *base;
    size_t limit; /* no whole chunk is held across it */
    unsigned page_shift;
    size_t chunk_pages;
    size_t chunk_count;
    struct chunk *chunks;
    uint64_t *bits; /* one per page, set if held */
    size_t held;    /* bytes */

    /* A bit per chunk, set if it may hold free pages or was used since the last tick. Ticks and
     * sweeps visit only these, so their cost does not grow with what stays live. */
    uint64_t *changed;
    uint64_t *due; /* the same, as a sweep found it */
};

/* One release, over any number of free extents. */
struct sweep {
    uint64_t idle_by; /* takes pages whose idle_since is at most this */
    bool any_age;     /* or takes pages of any age */
    bool in_reserves; /* the workspace also offers the idle buffers of its pools' reserves */
    size_t floor;     /* leaves this many bytes held */
    size_t released;  /* result, in bytes */
    bool waiting;     /* result: some pages were only too young */
};

void residency_init(struct residency *pages, const tarn_backing *backing, char *base, size_t limit);
void residency_destroy(struct residency *pages);

/* Extends the tables over the first `size` bytes. The other calls stay within them. */
bool residency_cover(struct residency *pages, size_t size);

/* Whether all of the extent's pages are held. It may run past the tables. */
bool residency_holds(const struct residency *pages, struct extent extent);

/* Holds the extent's pages and, if `dense`, all of each empty chunk that it touches.
 * Returns the part of the extent that spans the pages held before. */
struct extent residency_hold(struct residency *pages, struct extent extent, bool dense);

/* Finds the next chunk, from `*chunk` on, that holds no page and that a dense hold of the extent
 * would take whole. Chunks are named by their offsets. */
bool residency_next_empty(const struct residency *pages, struct extent extent, size_t *chunk);

/* Finds the last chunk inside the extent that holds all its pages. It may run past the tables. */
bool residency_last_full(const struct residency *pages, struct extent extent, size_t *chunk);

/* Notes that a full chunk's pages now lie in an empty one. Returns their size. */
size_t residency_move(struct residency *pages, size_t to, size_t from);

/* Notes that the extent was in use until now. */
void residency_touch(struct residency *pages, struct extent extent);

/* Starts the idle time of whatever was used since the last tick. */
void residency_tick(struct residency *pages, uint64_t now);

/* Starts a sweep. The second then finds the last chunk that starts below `offset` and may hold free
 * pages. Each must be swept, or it is not found again. */
void residency_begin_sweep(struct residency *pages);
bool residency_last_due(const struct residency *pages, size_t offset, struct extent *chunk);

/* Releases whole pages of a free extent, from its end down. It may run past the tables. */
void residency_sweep(struct residency *pages, struct extent extent, struct sweep *sweep);

/* For snapshots: finds the first run of held pages from `offset` on that share one idle_since, and
 * puts such a run back. */
bool residency_next_run(const struct residency *pages, size_t offset, struct extent *run,
                        uint64_t *idle_since);
void residency_restore(struct residency *pages, struct extent run, uint64_t idle_since);

const char *residency_check(const struct residency *pages);
