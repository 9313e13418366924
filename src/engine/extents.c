#include "engine/extents.h"

#include "base/arith.h"
#include "base/check.h"
#include "base/meta.h"

/* How many holes are tried for an alignment, before moving on to those that are sure to fit. */
#define ALIGNMENT_TRIES 8

#define TRIES_ABOVE 32

struct hole {
    struct tree_node by_offset; /* key: offset, size */
    struct tree_node by_size;   /* key: size, offset */
    struct hole *next_spare;
};

static struct extent extent_of(const struct hole *hole)
{
    return (struct extent){hole->by_offset.key.major, hole->by_offset.key.minor};
}

static size_t end_of(struct extent extent)
{
    return extent.offset + extent.size;
}

static struct hole *hole_of(struct tree_node *by_offset)
{
    return by_offset == NULL ? NULL : CONTAINER_OF(by_offset, struct hole, by_offset);
}

static struct hole *hole_below(const struct extents *set, size_t offset)
{
    return hole_of(tree_below(set->by_offset, (struct tree_key){offset, 0}));
}

static void set_bounds(struct extents *set, struct hole *hole, size_t begin, size_t end)
{
    hole->by_offset.key = (struct tree_key){begin, end - begin};
    hole->by_size.key = (struct tree_key){end - begin, begin};
    tree_insert(&set->by_size, &hole->by_size);
}

/* The hole passes no other, so it keeps its place by offset. */
static void move_bounds(struct extents *set, struct hole *hole, size_t begin, size_t end)
{
    tree_remove(&set->by_size, &hole->by_size);
    set_bounds(set, hole, begin, end);
}

static void add_hole(struct extents *set, size_t begin, size_t end)
{
    if (begin == end)
        return;
    struct hole *hole = set->spares;
    set->spares = hole->next_spare;
    set_bounds(set, hole, begin, end);
    tree_insert(&set->by_offset, &hole->by_offset);
}

static struct extent remove_hole(struct extents *set, struct hole *hole)
{
    tree_remove(&set->by_offset, &hole->by_offset);
    tree_remove(&set->by_size, &hole->by_size);
    hole->next_spare = set->spares;
    set->spares = hole;
    return extent_of(hole);
}

bool extents_prepare(struct extents *set, size_t taken)
{
    /* Each hole lies just below a taken extent. */
    for (; set->nodes < taken; set->nodes++) {
        struct hole *hole = meta_alloc(sizeof *hole);
        if (hole == NULL)
            return false;
        hole->next_spare = set->spares;
        set->spares = hole;
    }
    return true;
}

void extents_destroy(struct extents *set)
{
    while (set->by_offset != NULL)
        remove_hole(set, CONTAINER_OF(set->by_offset, struct hole, by_offset));
    while (set->spares != NULL) {
        struct hole *hole = set->spares;
        set->spares = hole->next_spare;
        meta_free(hole, sizeof *hole);
    }
    *set = (struct extents){0};
}

size_t extents_find(const struct extents *set, size_t size, size_t alignment, size_t origin)
{
    struct tree_key from = {size, 0};
    for (size_t tries = 1;; tries++) {
        const struct tree_node *node = tree_from(set->by_size, from);
        if (node == NULL)
            return align_up(origin + set->top, alignment) - origin;
        struct extent hole = {node->key.minor, node->key.major};
        size_t offset = align_up(origin + hole.offset, alignment) - origin;
        if (offset + size <= end_of(hole))
            return offset;
        from = tries < ALIGNMENT_TRIES ? (struct tree_key){hole.size, hole.offset + 1}
                                       : (struct tree_key){size + alignment - 1, 0};
    }
}

size_t extents_find_above(const struct extents *set, size_t size, size_t floor)
{
    struct extent best = {max_size(set->top, floor), SIZE_MAX};
    struct extent hole = {.offset = set->top};
    for (size_t tries = 0; tries < TRIES_ABOVE && hole.offset > floor; tries++) {
        if (!extents_hole_below(set, hole.offset, &hole))
            break;
        size_t offset = max_size(hole.offset, floor);
        size_t room = excess(end_of(hole), offset);
        if (room >= size && room <= best.size)
            best = (struct extent){offset, room};
    }
    return best.offset;
}

bool extents_is_free(const struct extents *set, struct extent extent)
{
    if (extent.offset >= set->top)
        return true;
    const struct hole *hole = hole_below(set, extent.offset + 1);
    return hole != NULL && end_of(extent) <= end_of(extent_of(hole));
}

void extents_take(struct extents *set, struct extent extent)
{
    if (extent.offset >= set->top) {
        add_hole(set, set->top, extent.offset);
        set->top = end_of(extent);
        return;
    }
    struct hole *hole = hole_below(set, extent.offset + 1);
    struct extent whole = extent_of(hole);
    if (end_of(extent) != end_of(whole)) {
        move_bounds(set, hole, end_of(extent), end_of(whole));
        add_hole(set, whole.offset, extent.offset);
    } else if (extent.offset != whole.offset) {
        move_bounds(set, hole, whole.offset, extent.offset);
    } else {
        remove_hole(set, hole);
    }
}

void extents_give(struct extents *set, struct extent extent)
{
    struct tree_node *sides[2];
    tree_around(set->by_offset, (struct tree_key){extent.offset, 0}, sides);
    struct hole *before = hole_of(sides[0]);
    struct hole *after = hole_of(sides[1]);
    bool joins_before = before != NULL && end_of(extent_of(before)) == extent.offset;
    bool joins_after = after != NULL && extent_of(after).offset == end_of(extent);
    size_t begin = joins_before ? extent_of(before).offset : extent.offset;
    size_t end = end_of(joins_after ? extent_of(after) : extent);

    if (joins_before && (joins_after || end == set->top))
        remove_hole(set, before);
    if (end == set->top)
        set->top = begin;
    else if (joins_before || joins_after)
        move_bounds(set, joins_after ? after : before, begin, end);
    else
        add_hole(set, begin, end);
}

bool extents_hole_below(const struct extents *set, size_t offset, struct extent *hole)
{
    const struct hole *found = hole_below(set, offset);
    if (found != NULL)
        *hole = extent_of(found);
    return found != NULL;
}

const char *extents_check(const struct extents *set, size_t *free_bytes)
{
    size_t nodes = 0;
    *free_bytes = 0;
    size_t above = set->top;
    for (const struct hole *hole = hole_below(set, SIZE_MAX); hole != NULL; nodes++) {
        struct extent extent = extent_of(hole);
        CHECK(extent.size != 0 && end_of(extent) < above);
        CHECK(tree_from(set->by_size, (struct tree_key){extent.size, extent.offset}) ==
              &hole->by_size);
        *free_bytes += extent.size;
        above = extent.offset;
        hole = hole_below(set, above);
    }
    for (const struct hole *spare = set->spares; spare != NULL; spare = spare->next_spare)
        nodes++;
    CHECK(nodes == set->nodes);
    return NULL;
}
