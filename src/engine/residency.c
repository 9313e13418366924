#include "engine/residency.h"

#include <string.h>

#include "base/arith.h"
#include "base/check.h"
#include "base/meta.h"

#define WORD_BITS 64
#define PLAIN_CHUNK_PAGES 512 /* without huge pages, chunks only group idle times */

struct chunk {
    size_t held; /* pages */
    uint64_t idle_since;
};

/* Page numbers, from begin up to end. */
struct run {
    size_t begin;
    size_t end;
};

static struct run run_around(const struct residency *pages, struct extent extent)
{
    size_t last = extent.offset + extent.size - 1;
    return (struct run){extent.offset >> pages->page_shift, (last >> pages->page_shift) + 1};
}

static struct extent extent_of(const struct residency *pages, struct run run)
{
    return (struct extent){run.begin << pages->page_shift, (run.end - run.begin)
                                                               << pages->page_shift};
}

static size_t chunk_of(const struct residency *pages, size_t page)
{
    return page >> __builtin_ctzl(pages->chunk_pages);
}

static struct run chunk_run(const struct residency *pages, size_t index)
{
    return (struct run){index * pages->chunk_pages, (index + 1) * pages->chunk_pages};
}

static struct run overlap(struct run a, struct run b)
{
    return (struct run){max_size(a.begin, b.begin), min_size(a.end, b.end)};
}

static struct run hull(struct run a, struct run b)
{
    if (a.begin == a.end || b.begin == b.end)
        return a.begin == a.end ? b : a;
    return (struct run){min_size(a.begin, b.begin), max_size(a.end, b.end)};
}

/* The run's bits within one word. */
static uint64_t word_mask(struct run run, size_t word)
{
    struct run part = overlap(run, (struct run){word * WORD_BITS, (word + 1) * WORD_BITS});
    return UINT64_MAX >> (WORD_BITS - (part.end - part.begin)) << part.begin % WORD_BITS;
}

/* Counts the held pages of a run, and finds their hull. */
static size_t count_held(const struct residency *pages, struct run run, struct run *held)
{
    size_t count = 0;
    *held = (struct run){0};
    for (size_t word = run.begin / WORD_BITS; word * WORD_BITS < run.end; word++) {
        uint64_t bits = pages->bits[word] & word_mask(run, word);
        if (bits == 0)
            continue;
        count += (size_t)__builtin_popcountll(bits);
        *held = hull(*held, (struct run){word * WORD_BITS + (size_t)__builtin_ctzll(bits),
                                         (word + 1) * WORD_BITS - (size_t)__builtin_clzll(bits)});
    }
    return count;
}

/* The run lies within one chunk. */
static void set_held(struct residency *pages, struct run run, bool held)
{
    struct chunk *chunk = &pages->chunks[chunk_of(pages, run.begin)];
    for (size_t word = run.begin / WORD_BITS; word * WORD_BITS < run.end; word++) {
        uint64_t changed = word_mask(run, word) & (held ? ~pages->bits[word] : pages->bits[word]);
        size_t count = (size_t)__builtin_popcountll(changed);
        pages->bits[word] ^= changed;
        chunk->held += held ? count : -count;
        pages->held += (held ? count : -count) << pages->page_shift;
    }
}

static void note_changed(struct residency *pages, size_t index)
{
    pages->changed[index / WORD_BITS] |= UINT64_C(1) << index % WORD_BITS;
}

static void note_in_use(struct residency *pages, size_t index)
{
    pages->chunks[index].idle_since = RESIDENCY_IN_USE;
    note_changed(pages, index);
}

void residency_init(struct residency *pages, const tarn_backing *backing, char *base, size_t limit)
{
    size_t huge = backing->huge_page_size;
    *pages = (struct residency){
        .backing = backing,
        .base = base,
        .limit = limit,
        .page_shift = (unsigned)__builtin_ctzl(backing->page_size),
        .chunk_pages = huge != 0 ? huge / backing->page_size : PLAIN_CHUNK_PAGES,
    };
}

static size_t bits_size(const struct residency *pages, size_t chunk_count)
{
    return align_up(chunk_count * pages->chunk_pages, WORD_BITS) / 8;
}

static size_t chunk_bits_size(const struct residency *pages)
{
    return align_up(pages->chunk_count, WORD_BITS) / 8;
}

void residency_destroy(struct residency *pages)
{
    meta_free(pages->changed, 2 * chunk_bits_size(pages));
    meta_free(pages->chunks, pages->chunk_count * sizeof *pages->chunks);
    meta_free(pages->bits, bits_size(pages, pages->chunk_count));
}

bool residency_cover(struct residency *pages, size_t size)
{
    size_t needed = chunk_of(pages, size >> pages->page_shift) + 1;
    if (needed <= pages->chunk_count)
        return true;
    struct residency grown = *pages;
    grown.chunk_count = max_size(needed, 2 * pages->chunk_count);
    grown.chunks = meta_alloc(grown.chunk_count * sizeof *grown.chunks);
    grown.bits = meta_alloc(bits_size(pages, grown.chunk_count));
    grown.changed = meta_alloc(2 * chunk_bits_size(&grown));
    if (grown.chunks == NULL || grown.bits == NULL || grown.changed == NULL) {
        residency_destroy(&grown);
        return false;
    }
    grown.due = grown.changed + chunk_bits_size(&grown) / sizeof *grown.changed;
    if (pages->chunk_count != 0) {
        memcpy(grown.changed, pages->changed, chunk_bits_size(pages));
        memcpy(grown.chunks, pages->chunks, pages->chunk_count * sizeof *grown.chunks);
        memcpy(grown.bits, pages->bits, bits_size(pages, pages->chunk_count));
    }
    residency_destroy(pages);
    *pages = grown;
    return true;
}

static void populate(const struct residency *pages, struct run run, bool dense)
{
    const tarn_backing *backing = pages->backing;
    struct extent extent = extent_of(pages, run);
    if (extent.size != 0 && backing->populate != NULL)
        backing->populate(backing->context, pages->base + extent.offset, extent.size, dense);
}

__attribute__((noinline)) static bool holds_part(const struct residency *pages, size_t chunk,
                                                 struct run wanted)
{
    struct run part = overlap(chunk_run(pages, chunk), wanted);
    struct run held;
    return count_held(pages, part, &held) == part.end - part.begin;
}

bool residency_holds(const struct residency *pages, struct extent extent)
{
    struct run wanted = run_around(pages, extent);
    size_t last = chunk_of(pages, wanted.end - 1);
    if (last >= pages->chunk_count)
        return false;
    for (size_t index = chunk_of(pages, wanted.begin); index <= last; index++) {
        if (pages->chunks[index].held != pages->chunk_pages && !holds_part(pages, index, wanted))
            return false;
    }
    return true;
}

struct extent residency_hold(struct residency *pages, struct extent extent, bool dense)
{
    struct run wanted = run_around(pages, extent);
    struct run dirty = {0};
    struct run fresh = {0}; /* gathered, to spare the backing calls */
    bool fresh_is_whole = false;
    dense &= pages->backing->huge_page_size != 0;

    for (size_t index = chunk_of(pages, wanted.begin); index <= chunk_of(pages, wanted.end - 1);
         index++) {
        struct chunk *chunk = &pages->chunks[index];
        struct run all = chunk_run(pages, index);
        struct run part = overlap(all, wanted);
        struct run held = part;
        bool complete = chunk->held == pages->chunk_pages ||
                        count_held(pages, part, &held) == part.end - part.begin;
        dirty = hull(dirty, held);
        if (complete)
            continue;

        bool whole = dense && chunk->held == 0 && all.end << pages->page_shift <= pages->limit;
        if (whole)
            part = all;
        set_held(pages, part, true);
        note_in_use(pages, index);
        if (fresh.end != part.begin || fresh_is_whole != whole) {
            populate(pages, fresh, fresh_is_whole);
            fresh.begin = part.begin;
        }
        fresh.end = part.end;
        fresh_is_whole = whole;
    }
    populate(pages, fresh, fresh_is_whole);

    struct extent was_held = extent_of(pages, dirty);
    size_t begin = max_size(was_held.offset, extent.offset);
    size_t end = min_size(was_held.offset + was_held.size, extent.offset + extent.size);
    return (struct extent){begin, excess(end, begin)};
}

static size_t chunk_size(const struct residency *pages)
{
    return pages->chunk_pages << pages->page_shift;
}

static size_t chunk_at(const struct residency *pages, size_t offset)
{
    return chunk_of(pages, offset >> pages->page_shift);
}

bool residency_next_empty(const struct residency *pages, struct extent extent, size_t *chunk)
{
    size_t size = chunk_size(pages);
    size_t inwards = pages->backing->huge_page_size != 0 ? 0 : size - 1;
    size_t end = min_size(extent.offset + extent.size + size - 1 - inwards, pages->limit);
    for (*chunk = max_size(*chunk, align_down(extent.offset + inwards, size)); *chunk + size <= end;
         *chunk += size) {
        if (pages->chunks[chunk_at(pages, *chunk)].held == 0)
            return true;
    }
    return false;
}

bool residency_last_full(const struct residency *pages, struct extent extent, size_t *chunk)
{
    size_t first = chunk_at(pages, align_up(extent.offset, chunk_size(pages)));
    size_t index = min_size(chunk_at(pages, extent.offset + extent.size), pages->chunk_count);
    while (index-- > first) {
        if (pages->chunks[index].held == pages->chunk_pages) {
            *chunk = index * chunk_size(pages);
            return true;
        }
    }
    return false;
}

size_t residency_move(struct residency *pages, size_t to, size_t from)
{
    set_held(pages, chunk_run(pages, chunk_at(pages, from)), false);
    set_held(pages, chunk_run(pages, chunk_at(pages, to)), true);
    note_in_use(pages, chunk_at(pages, to));
    return chunk_size(pages);
}

void residency_touch(struct residency *pages, struct extent extent)
{
    struct run run = run_around(pages, extent);
    size_t last = chunk_of(pages, run.end - 1);
    for (size_t index = chunk_of(pages, run.begin); index <= last; index++)
        note_in_use(pages, index);
}

void residency_tick(struct residency *pages, uint64_t now)
{
    for (size_t word = 0; word * WORD_BITS < pages->chunk_count; word++) {
        for (uint64_t bits = pages->changed[word]; bits != 0; bits &= bits - 1) {
            struct chunk *chunk = &pages->chunks[word * WORD_BITS + (size_t)__builtin_ctzll(bits)];
            if (chunk->idle_since == RESIDENCY_IN_USE)
                chunk->idle_since = now + 1;
        }
    }
}

void residency_begin_sweep(struct residency *pages)
{
    if (pages->chunk_count == 0)
        return;
    memcpy(pages->due, pages->changed, chunk_bits_size(pages));
    memset(pages->changed, 0, chunk_bits_size(pages));
}

bool residency_last_due(const struct residency *pages, size_t offset, struct extent *chunk)
{
    struct run below = {
        0, min_size(chunk_at(pages, align_up(offset, chunk_size(pages))), pages->chunk_count)};
    for (size_t word = align_up(below.end, WORD_BITS) / WORD_BITS; word-- != 0;) {
        uint64_t bits = pages->due[word] != 0 ? pages->due[word] & word_mask(below, word) : 0;
        if (bits != 0) {
            size_t index = (word + 1) * WORD_BITS - 1 - (size_t)__builtin_clzll(bits);
            *chunk = extent_of(pages, chunk_run(pages, index));
            return true;
        }
    }
    return false;
}

static void release(const struct residency *pages, struct run run)
{
    struct extent extent = extent_of(pages, run);
    if (extent.size != 0)
        pages->backing->release(pages->backing->context, pages->base + extent.offset, extent.size);
}

void residency_sweep(struct residency *pages, struct extent extent, struct sweep *sweep)
{
    struct run inside = {
        align_up(extent.offset, pages->backing->page_size) >> pages->page_shift,
        min_size((extent.offset + extent.size) >> pages->page_shift,
                 pages->chunk_count * pages->chunk_pages),
    };
    if (inside.begin >= inside.end)
        return;

    struct run gathered = {0};
    for (size_t index = chunk_of(pages, inside.end - 1) + 1;
         index-- > chunk_of(pages, inside.begin);) {
        const struct chunk *chunk = &pages->chunks[index];
        if (chunk->held == 0)
            continue;
        struct run held;
        size_t size = count_held(pages, overlap(chunk_run(pages, index), inside), &held)
                      << pages->page_shift;
        if (size == 0)
            continue;
        bool is_spare = pages->held - size >= sweep->floor;
        bool is_young = !sweep->any_age && (chunk->idle_since == RESIDENCY_IN_USE ||
                                            chunk->idle_since > sweep->idle_by);
        if (!is_spare || is_young) {
            sweep->waiting |= is_spare;
            note_changed(pages, index);
            continue;
        }
        set_held(pages, held, false);
        sweep->released += size;
        if (gathered.begin != held.end) {
            release(pages, gathered);
            gathered.end = held.end;
        }
        gathered.begin = held.begin;
    }
    release(pages, gathered);
}

static bool is_held(const struct residency *pages, size_t page)
{
    return (pages->bits[page / WORD_BITS] >> page % WORD_BITS & 1) != 0;
}

bool residency_next_run(const struct residency *pages, size_t offset, struct extent *run,
                        uint64_t *idle_since)
{
    size_t end = pages->chunk_count * pages->chunk_pages;
    size_t page = offset >> pages->page_shift;
    while (page < end && !is_held(pages, page))
        page += pages->chunks[chunk_of(pages, page)].held == 0 && page % pages->chunk_pages == 0
                    ? pages->chunk_pages
                    : 1;
    if (page >= end)
        return false;

    size_t begin = page;
    *idle_since = pages->chunks[chunk_of(pages, page)].idle_since;
    while (page < end && is_held(pages, page)) {
        size_t index = chunk_of(pages, page);
        if (pages->chunks[index].idle_since != *idle_since)
            break;
        page = pages->chunks[index].held == pages->chunk_pages ? chunk_run(pages, index).end
                                                               : page + 1;
    }
    *run = extent_of(pages, (struct run){begin, page});
    return true;
}

void residency_restore(struct residency *pages, struct extent run, uint64_t idle_since)
{
    struct run wanted = run_around(pages, run);
    for (size_t index = chunk_of(pages, wanted.begin); index <= chunk_of(pages, wanted.end - 1);
         index++) {
        set_held(pages, overlap(chunk_run(pages, index), wanted), true);
        pages->chunks[index].idle_since = idle_since;
        note_changed(pages, index);
    }
}

const char *residency_check(const struct residency *pages)
{
    size_t total = 0;
    for (size_t index = 0; index < pages->chunk_count; index++) {
        struct run held;
        CHECK(count_held(pages, chunk_run(pages, index), &held) == pages->chunks[index].held);
        total += pages->chunks[index].held;
    }
    CHECK(total << pages->page_shift == pages->held);
    return NULL;
}
