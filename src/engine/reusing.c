#include "engine/reusing.h"

#include "base/check.h"

/* Keeps the search for pages to move short among many small holes. */
#define MOST_HOLES_TRIED 128

void reusing_init(struct reusing *workspace, const tarn_backing *backing, size_t granule,
                  size_t limit)
{
    *workspace = (struct reusing){.backing = *backing, .granule = granule, .limit = limit};
}

void reusing_destroy(struct reusing *workspace)
{
    while (workspace->buffers != NULL)
        reusing_free(workspace, workspace->buffers);
    while (workspace->spares != NULL) {
        struct buffer *spare = workspace->spares;
        workspace->spares = spare->next;
        meta_free(spare, sizeof *spare);
    }
    extents_destroy(&workspace->extents);
    if (workspace->base != NULL) {
        residency_destroy(&workspace->pages);
        workspace->backing.unreserve(workspace->backing.context, workspace->base, workspace->range);
    }
}

static bool reserve_range(struct reusing *workspace)
{
    if (workspace->base != NULL)
        return true;
    if (workspace->limit == 0)
        return false;
    const tarn_backing *backing = &workspace->backing;
    size_t range = workspace->limit >= SIZE_CEILING
                       ? SIZE_MAX
                       : align_up(workspace->limit, backing->page_size);
    workspace->base = backing->reserve(backing->context, &range);
    if (workspace->base == NULL)
        return false;
    workspace->range = range;
    workspace->limit = min_size(workspace->limit, range);
    residency_init(&workspace->pages, backing, workspace->base, workspace->limit);
    return true;
}

/* How much of the range is usable at a capacity: whole huge pages, as those are held whole. */
static size_t usable_size(const struct reusing *workspace, size_t capacity)
{
    size_t unit = max_size(workspace->backing.page_size, workspace->backing.huge_page_size);
    return min_size(align_up(capacity, unit), workspace->range);
}

tarn_status reusing_expand(struct reusing *workspace, size_t capacity)
{
    if (capacity <= workspace->capacity)
        return TARN_OK;
    if (capacity > workspace->limit)
        return TARN_ERROR_EXHAUSTED;
    if (!reserve_range(workspace) || capacity > workspace->limit)
        return TARN_ERROR_NO_MEMORY;

    const tarn_backing *backing = &workspace->backing;
    size_t from = usable_size(workspace, workspace->capacity);
    size_t to = usable_size(workspace, capacity);
    if (!residency_cover(&workspace->pages, to) ||
        (to > from && !backing->extend(backing->context, workspace->base + from, to - from)))
        return TARN_ERROR_NO_MEMORY;
    workspace->capacity = capacity;
    return TARN_OK;
}

/* Makes sure of a spare record, and of the extent set's nodes for it. */
static bool prepare_record(struct reusing *workspace)
{
    if (workspace->spares != NULL)
        return true;
    if (!extents_prepare(&workspace->extents, workspace->records + 2))
        return false;
    workspace->spares = meta_alloc(sizeof *workspace->spares);
    if (workspace->spares == NULL)
        return false;
    workspace->records++;
    return true;
}

static struct buffer *add_record(struct reusing *workspace, char *data, size_t size, size_t span)
{
    struct buffer *buffer = workspace->spares;
    buffer->data = data;
    HASH_ADD_PTR(workspace->buffers, data, buffer);
    if (!HASH_ADDED(buffer))
        return NULL;
    workspace->spares = buffer->next;
    buffer->size = size;
    buffer->span = span;
    buffer->spilled = buffer->cold = buffer->idle = buffer->reserved = false;
    buffer->entry = NULL;
    return buffer;
}

/* Both of these need a prepared record. */
static struct buffer *add_in_block(struct reusing *workspace, size_t size, struct extent place)
{
    struct buffer *buffer = add_record(workspace, workspace->base + place.offset, size, place.size);
    if (buffer != NULL) {
        extents_take(&workspace->extents, place);
        buffer->cold = true;
    }
    return buffer;
}

static struct buffer *add_spill(struct reusing *workspace, size_t size, size_t span,
                                size_t alignment)
{
    const tarn_backing *backing = &workspace->backing;
    char *data = backing->allocate(backing->context, span, alignment);
    if (data == NULL)
        return NULL;
    struct buffer *buffer = add_record(workspace, data, size, span);
    if (buffer == NULL) {
        backing->deallocate(backing->context, data, span);
        return NULL;
    }
    buffer->spilled = true;
    workspace->spilled += size;
    workspace->spill_footprint += span;
    workspace->spills++;
    return buffer;
}

static struct extent place_of(const struct reusing *workspace, const struct buffer *buffer)
{
    return (struct extent){reusing_offset_of(workspace, buffer), buffer->span};
}

static void take_back(struct reusing *workspace)
{
    if (workspace->surplus != NULL)
        workspace->take_back(workspace);
}

/* Grows the block if it ends before `end`, and tells which route that makes. */
static enum route reach(struct reusing *workspace, size_t end)
{
    if (end <= workspace->capacity)
        return ROUTE_WORKSPACE_HIT;
    if (reusing_expand(workspace, end) != TARN_OK)
        return ROUTE_SPILL;
    workspace->growths++;
    return ROUTE_GROWTH;
}

static bool is_warm(const struct reusing *workspace, struct extent place)
{
    return place.offset + place.size <= workspace->capacity &&
           residency_holds(&workspace->pages, place);
}

tarn_status reusing_alloc(struct reusing *workspace, size_t size, size_t slack, size_t alignment,
                          enum page_use use, struct grant *grant)
{
    if (size == 0)
        return TARN_ERROR_INVALID;
    if (size >= SIZE_CEILING || alignment >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;
    take_back(workspace);
    if (!prepare_record(workspace))
        return TARN_ERROR_NO_MEMORY;

    alignment = max_size(alignment, workspace->granule);
    struct extent place = {.size = align_up(size + slack, workspace->granule)};
    *grant = (struct grant){.route = ROUTE_SPILL};
    if (reserve_range(workspace)) {
        place.offset =
            extents_find(&workspace->extents, place.size, alignment, (uintptr_t)workspace->base);
        if (workspace->stays_warm && !is_warm(workspace, place))
            return TARN_ERROR_EXHAUSTED;
        grant->route = reach(workspace, place.offset + place.size);
    }
    if (grant->route == ROUTE_SPILL && (workspace->refuses || workspace->stays_warm))
        return place.offset + place.size > workspace->limit ? TARN_ERROR_EXHAUSTED
                                                            : TARN_ERROR_NO_MEMORY;

    grant->buffer = grant->route == ROUTE_SPILL ? add_spill(workspace, size, place.size, alignment)
                                                : add_in_block(workspace, size, place);
    if (grant->buffer == NULL)
        return TARN_ERROR_NO_MEMORY;
    if (grant->buffer->cold && use != PAGES_LATER)
        grant->dirty = reusing_hold(workspace, grant->buffer, use);
    return TARN_OK;
}

bool reusing_alloc_at(struct reusing *workspace, size_t size, size_t alignment, size_t offset,
                      bool or_above, enum page_use use, struct grant *grant)
{
    take_back(workspace);
    if (size == 0 || size >= SIZE_CEILING || offset >= SIZE_CEILING || !prepare_record(workspace) ||
        !reserve_range(workspace))
        return false;
    struct extent place = {offset, align_up(size, workspace->granule)};
    if (or_above)
        place.offset = extents_find_above(&workspace->extents, place.size, offset);
    uintptr_t address = (uintptr_t)workspace->base + place.offset;
    if (address % max_size(alignment, workspace->granule) != 0 ||
        !extents_is_free(&workspace->extents, place))
        return false;
    *grant = (struct grant){.route = reach(workspace, place.offset + place.size)};
    if (grant->route != ROUTE_SPILL)
        grant->buffer = add_in_block(workspace, size, place);
    if (grant->buffer != NULL)
        grant->dirty = reusing_hold(workspace, grant->buffer, use);
    return grant->buffer != NULL;
}

/* Fills the empty chunks of a taken extent from the free ones, the highest first: best fit comes
 * back to those last. */
static void gather_pages(struct reusing *workspace, struct extent place)
{
    struct residency *pages = &workspace->pages;
    void *context = workspace->backing.context;
    struct extent source = {workspace->extents.top, SIZE_CEILING};
    size_t holes = 0;
    bool allowed = false;
    for (size_t to = 0, from; residency_next_empty(pages, place, &to);) {
        while (!residency_last_full(pages, source, &from)) {
            if (holes++ == MOST_HOLES_TRIED ||
                !extents_hole_below(&workspace->extents, source.offset, &source))
                return;
        }
        allowed = allowed || workspace->mover->allows(context);
        if (!allowed)
            return;
        source.size = from - source.offset;
        size_t size = residency_move(pages, to, from);
        workspace->mover->move(context, workspace->base + to, workspace->base + from, size);
        workspace->moved += size;
    }
}

static struct extent hold(struct reusing *workspace, struct extent place, enum page_use use)
{
    if (residency_holds(&workspace->pages, place))
        return place;
    if (workspace->mover != NULL && use == PAGES_DENSE)
        gather_pages(workspace, place);
    return residency_hold(&workspace->pages, place, use == PAGES_DENSE);
}

struct extent reusing_hold(struct reusing *workspace, struct buffer *buffer, enum page_use use)
{
    struct extent place = place_of(workspace, buffer);
    struct extent dirty = hold(workspace, place, use);
    buffer->cold = false;
    return (struct extent){dirty.offset - place.offset, dirty.size};
}

static void give(struct reusing *workspace, struct extent extent)
{
    extents_give(&workspace->extents, extent);
    residency_touch(&workspace->pages, extent);
}

bool reusing_resize(struct reusing *workspace, struct buffer *buffer, size_t size,
                    enum page_use use, struct grant *grant)
{
    if (size == 0 || size >= SIZE_CEILING)
        return false;
    struct extent place = place_of(workspace, buffer);
    size_t span = align_up(size, workspace->granule);
    *grant = (struct grant){.buffer = buffer, .route = ROUTE_WORKSPACE_HIT};

    if (buffer->spilled) {
        if (span > place.size || span < place.size / 2)
            return false;
        workspace->spilled += size - buffer->size;
        grant->route = ROUTE_SPILL;
    } else if (span > place.size) {
        take_back(workspace);
        struct extent added = {place.offset + place.size, span - place.size};
        if (!extents_is_free(&workspace->extents, added))
            return false;
        grant->route = reach(workspace, place.offset + span);
        if (grant->route == ROUTE_SPILL)
            return false;
        extents_take(&workspace->extents, added);
        hold(workspace, added, use);
        buffer->span = span;
    } else if (span < place.size && size < buffer->size) {
        give(workspace, (struct extent){place.offset + span, place.size - span});
        buffer->span = span;
    }
    buffer->size = size;
    return true;
}

void reusing_free(struct reusing *workspace, struct buffer *buffer)
{
    if (buffer->spilled) {
        workspace->backing.deallocate(workspace->backing.context, buffer->data, buffer->span);
        workspace->spilled -= buffer->size;
        workspace->spill_footprint -= buffer->span;
    } else {
        give(workspace, place_of(workspace, buffer));
    }
    HASH_DEL(workspace->buffers, buffer);
    buffer->next = workspace->spares;
    workspace->spares = buffer;
}

struct buffer *reusing_find(const struct reusing *workspace, const void *data)
{
    struct buffer *buffer;
    HASH_FIND_PTR(workspace->buffers, &data, buffer);
    return buffer;
}

void reusing_tick(struct reusing *workspace, uint64_t now)
{
    take_back(workspace);
    residency_tick(&workspace->pages, now);
}

/* The buffers keep their addresses, and hold their pages again when they are next lent. */
static void sweep_reserves(struct reusing *workspace, struct sweep *sweep)
{
    for (struct buffer *buffer = workspace->buffers; buffer != NULL; buffer = buffer->hh.next) {
        if (buffer->idle && !buffer->spilled) {
            residency_sweep(&workspace->pages, place_of(workspace, buffer), sweep);
            buffer->cold = true;
        }
    }
}

void reusing_sweep(struct reusing *workspace, struct sweep *sweep)
{
    if (workspace->base == NULL)
        return;
    take_back(workspace);
    size_t before = sweep->released;
    struct residency *pages = &workspace->pages;
    struct extent hole = {workspace->extents.top, SIZE_CEILING};
    residency_begin_sweep(pages);
    residency_sweep(pages, hole, sweep);
    /* Each turn takes the last hole that could reach into the last chunk that is due. */
    for (struct extent chunk;
         residency_last_due(pages, hole.offset, &chunk) &&
         extents_hole_below(&workspace->extents, min_size(hole.offset, chunk.offset + chunk.size),
                            &hole);)
        residency_sweep(pages, hole, sweep);
    if (sweep->in_reserves)
        sweep_reserves(workspace, sweep);
    workspace->released += sweep->released - before;
}

struct buffer *reusing_restore(struct reusing *workspace, size_t size, struct extent place,
                               bool spilled)
{
    if (size == 0 || size > place.size || place.size >= SIZE_CEILING ||
        place.offset >= SIZE_CEILING || !prepare_record(workspace))
        return NULL;
    if (spilled)
        return add_spill(workspace, size, place.size, workspace->granule);
    if (!extents_is_free(&workspace->extents, place) ||
        reusing_expand(workspace, place.offset + place.size) != TARN_OK)
        return NULL;
    return add_in_block(workspace, size, place);
}

const char *reusing_check(const struct reusing *workspace)
{
    size_t in_holes;
    CHECK_PART(extents_check(&workspace->extents, &in_holes));
    CHECK_PART(residency_check(&workspace->pages));
    size_t in_block = 0;
    size_t in_spills = 0;
    for (const struct buffer *buffer = workspace->buffers; buffer != NULL;
         buffer = buffer->hh.next) {
        struct extent place = place_of(workspace, buffer);
        CHECK(buffer->size != 0 && buffer->size <= buffer->span);
        *(buffer->spilled ? &in_spills : &in_block) += buffer->span;
        if (buffer->spilled)
            continue;
        CHECK(!extents_is_free(&workspace->extents, (struct extent){place.offset, 1}));
        CHECK(buffer->cold || residency_holds(&workspace->pages, place));
    }
    CHECK(in_block + in_holes == workspace->extents.top);
    CHECK(in_spills == workspace->spill_footprint);
    return NULL;
}
