#include "planner/occupancy.h"

#include <string.h>

#define MOST_LEVELS 33

struct range {
    size_t start;
    size_t end;
};

/* In order, and no two touch. */
struct ranges {
    struct range *all;
    size_t count;
};

struct occupancy_node {
    struct ranges throughout; /* of items that live in all the node's sections */
    struct ranges somewhere;  /* of those, and of the items in the nodes below */
};

/* The nodes that make up a lifetime, and the others that hold one of its ends. */
struct cover {
    struct occupancy_node *inner[2 * MOST_LEVELS];
    struct occupancy_node *outer[2 * MOST_LEVELS];
    size_t inner_count;
    size_t outer_count;
};

bool occupancy_init(struct occupancy *occupancy, size_t sections, size_t longest,
                    struct budget *budget)
{
    *occupancy = (struct occupancy){.leaves = 1, .longest = longest, .budget = budget};
    while (occupancy->leaves < sections)
        occupancy->leaves *= 2;
    return BUDGET_ALLOC(budget, occupancy->nodes, 2 * occupancy->leaves);
}

void occupancy_free(struct occupancy *occupancy)
{
    for (size_t at = 0; occupancy->nodes != NULL && at < 2 * occupancy->leaves; at++) {
        budget_free(occupancy->nodes[at].throughout.all);
        budget_free(occupancy->nodes[at].somewhere.all);
    }
    budget_free(occupancy->nodes);
}

static void find_cover(const struct occupancy *occupancy, const struct item *item,
                       struct cover *cover)
{
    cover->inner_count = cover->outer_count = 0;
    size_t first = occupancy->leaves + item->first;
    size_t end = occupancy->leaves + item->end;
    for (size_t left = first, right = end; left < right; left /= 2, right /= 2) {
        if (left % 2 != 0)
            cover->inner[cover->inner_count++] = &occupancy->nodes[left++];
        if (right % 2 != 0)
            cover->inner[cover->inner_count++] = &occupancy->nodes[--right];
    }
    for (unsigned level = 1; (size_t)1 << level <= occupancy->longest; level++) {
        bool cuts_first = first >> level << level != first;
        bool cuts_end = end >> level << level != end;
        if (cuts_first)
            cover->outer[cover->outer_count++] = &occupancy->nodes[first >> level];
        if (cuts_end && !(cuts_first && first >> level == end >> level))
            cover->outer[cover->outer_count++] = &occupancy->nodes[end >> level];
    }
}

static void add_range(struct ranges *ranges, struct range added, struct budget *budget)
{
    size_t from = 0;
    for (size_t limit = ranges->count; from < limit; budget->steps++) {
        size_t middle = (from + limit) / 2;
        if (ranges->all[middle].end < added.start)
            from = middle + 1;
        else
            limit = middle;
    }
    size_t to = from;
    for (; to < ranges->count && ranges->all[to].start <= added.end; to++) {
        added.start = min_size(added.start, ranges->all[to].start);
        added.end = max_size(added.end, ranges->all[to].end);
    }
    if (to == from && !BUDGET_RESERVE(budget, ranges->all, ranges->count + 1))
        return;
    if (to != from + 1 && to != ranges->count) {
        memmove(ranges->all + from + 1, ranges->all + to, (ranges->count - to) * sizeof added);
        budget->steps += (ranges->count - to) / 8;
    }
    ranges->all[from] = added;
    ranges->count = ranges->count + from + 1 - to;
    budget->steps += 4;
}

void occupancy_add(struct occupancy *occupancy, const struct item *item, size_t offset)
{
    struct cover cover;
    find_cover(occupancy, item, &cover);
    struct range range = {offset, offset + item->size};
    for (size_t at = 0; at < cover.inner_count; at++) {
        add_range(&cover.inner[at]->throughout, range, occupancy->budget);
        add_range(&cover.inner[at]->somewhere, range, occupancy->budget);
    }
    for (size_t at = 0; at < cover.outer_count; at++)
        add_range(&cover.outer[at]->somewhere, range, occupancy->budget);
}

size_t occupancy_lowest_gap(struct occupancy *occupancy, const struct item *item)
{
    struct cover cover;
    find_cover(occupancy, item, &cover);
    struct ranges ahead[4 * MOST_LEVELS];
    size_t count = 0;
    for (size_t at = 0; at < cover.inner_count + cover.outer_count; at++) {
        ahead[count] = at < cover.inner_count ? cover.inner[at]->somewhere
                                              : cover.outer[at - cover.inner_count]->throughout;
        count += ahead[count].count != 0;
    }
    /* Each list in turn lifts the offset, until a whole round leaves it alone. */
    size_t offset = 0;
    uint64_t steps = 8;
    for (size_t at = 0, unchanged = 0; unchanged < count; at = at + 1 == count ? 0 : at + 1) {
        struct ranges *list = &ahead[at];
        for (; list->count != 0 && list->all->start < offset + item->size; steps++) {
            if (list->all->end > offset) {
                offset = align_up(list->all->end, item->alignment);
                unchanged = 0;
            }
            list->all++;
            list->count--;
        }
        unchanged++;
        steps++;
    }
    occupancy->budget->steps += steps;
    return offset;
}
