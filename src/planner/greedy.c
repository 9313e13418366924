#include "planner/greedy.h"

#include "planner/occupancy.h"
#include "planner/sort.h"

/* Among thousands of live items the gaps get so many that the skyline is left to do the job. */
#define MOST_STEPS_PER_ITEM 2000

#define CLASS_BITS 3 /* eight sizes of slot to each power of two */
#define CLASS_COUNT (64 << CLASS_BITS)

/* Rounds a size up to that of its class, and returns the class. */
static size_t class_of(const struct item *item, size_t *size)
{
    size_t last = item->size + item->alignment - 2;
    unsigned shift = (unsigned)(63 - CLASS_BITS - __builtin_clzll(last | 1 << CLASS_BITS));
    *size = ((last >> shift) + 1) << shift;
    return ((size_t)shift << CLASS_BITS) + (last >> shift);
}

/* An idle slot is known by the item that left it. `links` chains those of one class. */
static void fill_slots(const struct part *part, const struct keyed *by_end, uint32_t *links,
                       size_t *slots)
{
    uint32_t idle[CLASS_COUNT];
    for (size_t at = 0; at < CLASS_COUNT; at++)
        idle[at] = NO_ITEM;
    size_t top = 0;
    size_t size;
    for (uint32_t at = 0; at < part->count; at++) {
        for (; by_end->key <= part->items[at].first; by_end++) {
            uint32_t *list = &idle[class_of(&part->items[by_end->index], &size)];
            links[by_end->index] = *list;
            *list = by_end->index;
        }
        uint32_t *list = &idle[class_of(&part->items[at], &size)];
        slots[at] = *list == NO_ITEM ? top : slots[*list];
        if (*list == NO_ITEM)
            top += size;
        else
            *list = links[*list];
    }
}

void greedy_by_class(struct part *part, struct budget *budget)
{
    struct keyed *by_end;
    uint32_t *links = NULL;
    size_t *offsets = NULL;
    if (BUDGET_ALLOC(budget, by_end, part->count) && BUDGET_ALLOC(budget, links, part->count) &&
        BUDGET_ALLOC(budget, offsets, part->count)) {
        for (uint32_t at = 0; at < part->count; at++)
            by_end[at] = (struct keyed){part->items[at].end, at};
        if (sort_keyed(budget, by_end, part->count)) {
            fill_slots(part, by_end, links, offsets);
            for (uint32_t at = 0; at < part->count; at++)
                offsets[at] = align_up(offsets[at], part->items[at].alignment);
            part_offer(part, offsets);
        }
    }
    budget_free(offsets);
    budget_free(links);
    budget_free(by_end);
}

static bool fit_all(const struct part *part, const struct keyed *listed,
                    struct occupancy *occupancy, size_t *offsets, struct budget *budget)
{
    uint64_t limit = budget_after(budget, (uint64_t)part->count * MOST_STEPS_PER_ITEM);
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[listed[at].index];
        size_t offset = offsets[listed[at].index] = occupancy_lowest_gap(occupancy, item);
        occupancy_add(occupancy, item, offset);
        if (offset + item->size >= part->height || budget->steps > limit || budget_is_spent(budget))
            return false;
    }
    return true;
}

void greedy_by_size(struct part *part, struct budget *budget)
{
    size_t longest = 0;
    for (uint32_t at = 0; at < part->count; at++)
        longest = max_size(longest, item_span(&part->items[at]));
    struct occupancy occupancy;
    struct keyed *listed = NULL;
    size_t *offsets = NULL;
    if (occupancy_init(&occupancy, part->sections, longest, budget) &&
        BUDGET_ALLOC(budget, listed, part->count) && BUDGET_ALLOC(budget, offsets, part->count) &&
        order_items(part, ORDER_SIZE, false, listed, budget) &&
        fit_all(part, listed, &occupancy, offsets, budget))
        part_offer(part, offsets);
    budget_free(offsets);
    budget_free(listed);
    occupancy_free(&occupancy);
}
