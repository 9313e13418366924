#include "planner/greedy.h"

#include "planner/occupancy.h"

void greedy_pack(struct part *part, enum order order, struct work *work)
{
    size_t longest = 0;
    for (uint32_t at = 0; at < part->count; at++)
        longest = max_size(longest, item_span(&part->items[at]));
    struct occupancy occupancy;
    struct keyed *listed = NULL;
    size_t *offsets = NULL;
    if (occupancy_init(&occupancy, part->sections, longest, work) &&
        WORK_ALLOC(work, listed, part->count) && WORK_ALLOC(work, offsets, part->count) &&
        order_items(part, order, listed, work)) {
        uint32_t at = 0;
        for (; at < part->count && !work_is_over(work); at++) {
            uint32_t index = listed[at].index;
            offsets[index] = occupancy_lowest_gap(&occupancy, &part->items[index]);
            occupancy_add(&occupancy, &part->items[index], offsets[index]);
        }
        if (at == part->count)
            part_offer(part, offsets);
    }
    work_free(offsets);
    work_free(listed);
    occupancy_free(&occupancy);
}
