#include "planner/greedy.h"

#include "engine/extents.h"
#include "planner/occupancy.h"

/* Among thousands of live items the gaps get so many that the skyline is left to do the job. */
#define MOST_STEPS_PER_ITEM 2000

static bool sweep(const struct part *part, const struct keyed *by_end, size_t *offsets)
{
    struct extents vacant = {0};
    uint32_t at = 0;
    for (uint32_t ended = 0; at < part->count && extents_prepare(&vacant, at - ended + 1); at++) {
        const struct item *item = &part->items[at];
        for (; by_end[ended].key <= item->first; ended++) {
            uint32_t index = by_end[ended].index;
            extents_give(&vacant, (struct extent){offsets[index], part->items[index].size});
        }
        /* Asking for the worst padding spares a walk over holes that are misaligned. */
        size_t hole = extents_find(&vacant, item->size + item->alignment - 1, 1, 0);
        offsets[at] = align_up(hole, item->alignment);
        extents_take(&vacant, (struct extent){offsets[at], item->size});
    }
    extents_destroy(&vacant);
    return at == part->count;
}

void greedy_online(struct part *part, struct work *work)
{
    struct keyed *by_end;
    size_t *offsets = NULL;
    if (WORK_ALLOC(work, by_end, part->count) && WORK_ALLOC(work, offsets, part->count)) {
        for (uint32_t at = 0; at < part->count; at++)
            by_end[at] = (struct keyed){part->items[at].end, at};
        if (work_sort(work, by_end, part->count) && sweep(part, by_end, offsets))
            part_offer(part, offsets);
        else
            work->out_of_memory = true;
        work->steps += 100 * (uint64_t)part->count;
    }
    work_free(offsets);
    work_free(by_end);
}

static bool fit_all(const struct part *part, const struct keyed *listed,
                    struct occupancy *occupancy, size_t *offsets, struct work *work)
{
    uint64_t limit = work_after(work, (uint64_t)part->count * MOST_STEPS_PER_ITEM);
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[listed[at].index];
        size_t offset = offsets[listed[at].index] = occupancy_lowest_gap(occupancy, item);
        occupancy_add(occupancy, item, offset);
        if (offset + item->size >= part->height || work->steps > limit || work_is_over(work))
            return false;
    }
    return true;
}

void greedy_by_size(struct part *part, struct work *work)
{
    size_t longest = 0;
    for (uint32_t at = 0; at < part->count; at++)
        longest = max_size(longest, item_span(&part->items[at]));
    struct occupancy occupancy;
    struct keyed *listed = NULL;
    size_t *offsets = NULL;
    if (occupancy_init(&occupancy, part->sections, longest, work) &&
        WORK_ALLOC(work, listed, part->count) && WORK_ALLOC(work, offsets, part->count) &&
        order_items(part, ORDER_SIZE, false, listed, work) &&
        fit_all(part, listed, &occupancy, offsets, work))
        part_offer(part, offsets);
    work_free(offsets);
    work_free(listed);
    occupancy_free(&occupancy);
}
