#include "passes/devices/expandable.h"

#include <stdlib.h>
#include <string.h>

#define LARGE_PAGE (20 * MIB)
#define MOST_HOLES 4096

/* Free addresses. Two that touch differ in being mapped. The last is unmapped, and has no end. */
struct hole {
    uint64_t start, end;
    bool is_mapped;
};

typedef __typeof__(((struct expandable *)NULL)->holes[0]) hole_list;

static const uint64_t PAGES[] = {TORCH_SMALL_PAGE, LARGE_PAGE};

static uint64_t length_of(const struct hole *hole)
{
    return hole->end - hole->start;
}

static void remove_at(hole_list *holes, size_t place)
{
    holes->count--;
    memmove(holes->items + place, holes->items + place + 1,
            (holes->count - place) * sizeof *holes->items);
}

static void add(hole_list *holes, struct hole added)
{
    if (added.start == added.end)
        return;
    size_t place = 0;
    while (place < holes->count && holes->items[place].start < added.start)
        place++;
    if (place < holes->count && holes->items[place].start == added.end &&
        holes->items[place].is_mapped == added.is_mapped) {
        added.end = holes->items[place].end;
        remove_at(holes, place);
    }
    if (place != 0 && holes->items[place - 1].end == added.start &&
        holes->items[place - 1].is_mapped == added.is_mapped) {
        holes->items[place - 1].end = added.end;
        return;
    }
    ARRAY_EXTEND(*holes, holes->count + 1);
    memmove(holes->items + place + 1, holes->items + place,
            (holes->count - 1 - place) * sizeof *holes->items);
    holes->items[place] = added;
}

/* The first mapped hole by length and then by address, past `after` if that is given. */
static struct hole *tightest(const hole_list *holes, uint64_t size, const struct hole *after)
{
    struct hole *best = NULL;
    for (struct hole *hole = holes->items; hole < holes->items + holes->count; hole++) {
        uint64_t length = length_of(hole);
        if (hole->is_mapped && length >= size + (after != NULL && hole <= after) &&
            (best == NULL || length < length_of(best)))
            best = hole;
    }
    return best;
}

/* Of a mapped hole, which is never the last. */
static uint64_t length_when_grown(const struct hole *hole)
{
    return (hole[1].start == hole->end ? hole[1].end : hole->end) - hole->start;
}

static struct hole *find_mapped(const hole_list *holes, uint64_t size)
{
    struct hole *best = tightest(holes, size, NULL);
    for (struct hole *next; best != NULL && length_when_grown(best) != length_of(best) &&
                            (next = tightest(holes, length_of(best), best)) != NULL &&
                            length_when_grown(next) < length_when_grown(best);)
        best = next;
    return best;
}

static struct hole *find_run(const hole_list *holes, uint64_t size)
{
    struct hole *first = holes->items;
    for (struct hole *hole = first; hole->end - first->start < size; hole++)
        first = hole[1].start == hole->end ? first : hole + 1;
    return first;
}

uint64_t expandable_take(struct expandable *allocator, uint64_t size)
{
    bool is_large = size > TORCH_LARGEST_SMALL;
    hole_list *holes = &allocator->holes[is_large];
    if (holes->count == 0)
        add(holes, (struct hole){0, UINT64_MAX, false});
    allocator->has_given_up |=
        holes->count > MOST_HOLES || holes->items[holes->count - 1].start + size > SIZE_CEILING;
    if (allocator->has_given_up || size == 0)
        return 0;
    struct hole *first = find_mapped(holes, size);
    size_t place = (size_t)((first != NULL ? first : find_run(holes, size)) - holes->items);
    uint64_t start = holes->items[place].start;
    uint64_t end = start + size;
    for (uint64_t at = start; at < end;) {
        struct hole hole = holes->items[place];
        remove_at(holes, place);
        at = hole.is_mapped ? hole.end : min_size(hole.end, round_up(end, PAGES[is_large]));
        allocator->reserved += hole.is_mapped ? 0 : at - hole.start;
        add(holes, (struct hole){at, hole.end, false});
        add(holes, (struct hole){min_size(end, at), at, true});
    }
    allocator->most_reserved = max_size(allocator->most_reserved, allocator->reserved);
    return start;
}

void expandable_give(struct expandable *allocator, uint64_t offset, uint64_t size)
{
    if (!allocator->has_given_up)
        add(&allocator->holes[size > TORCH_LARGEST_SMALL],
            (struct hole){offset, offset + size, true});
}

void expandable_empty_cache(struct expandable *allocator)
{
    for (size_t pool = 0; pool < COUNT_OF(PAGES); pool++) {
        hole_list *holes = &allocator->holes[pool];
        for (size_t place = 0; place < holes->count;) {
            struct hole hole = holes->items[place];
            uint64_t start = round_up(hole.start, PAGES[pool]);
            uint64_t end = hole.end - hole.end % PAGES[pool];
            if (!hole.is_mapped || start >= end) {
                place++;
                continue;
            }
            remove_at(holes, place);
            add(holes, (struct hole){hole.start, start, true});
            add(holes, (struct hole){start, end, false});
            add(holes, (struct hole){end, hole.end, true});
            allocator->reserved -= end - start;
        }
    }
}

void expandable_free(struct expandable *allocator)
{
    free(allocator->holes[0].items);
    free(allocator->holes[1].items);
}
