#include "planner/lifetimes.h"

#include "planner/sort.h"

#define MOST_LEVELS 33

/* Of the items below a node. All zero for none. */
struct lifetimes_node {
    uint32_t priority; /* the highest; the last in the order has 1 */
    uint32_t latest_first;
    uint32_t earliest_end; /* inverted, so that all three are maxima */
};

static uint64_t spread_bits(uint32_t value)
{
    uint64_t bits = value;
    for (unsigned width = 16; width != 0; width /= 2)
        bits = (bits | bits << width) & (UINT64_MAX / (((uint64_t)1 << width) + 1));
    return bits;
}

static void gather(struct lifetimes_node *nodes, size_t at)
{
    struct lifetimes_node left = nodes[2 * at];
    struct lifetimes_node right = nodes[2 * at + 1];
    nodes[at] = (struct lifetimes_node){(uint32_t)max_size(left.priority, right.priority),
                                        (uint32_t)max_size(left.latest_first, right.latest_first),
                                        (uint32_t)max_size(left.earliest_end, right.earliest_end)};
}

bool lifetimes_init(struct lifetimes *lifetimes, const struct part *part,
                    const struct keyed *listed, struct work *work)
{
    *lifetimes = (struct lifetimes){.part = part, .listed = listed, .leaves = 1, .work = work};
    while (lifetimes->leaves < part->count)
        lifetimes->leaves *= 2;
    struct keyed *curve;
    if (!WORK_ALLOC(work, lifetimes->nodes, 2 * lifetimes->leaves) ||
        !WORK_ALLOC(work, curve, part->count))
        return false;
    for (uint32_t rank = 0; rank < part->count; rank++) {
        const struct item *item = &part->items[listed[rank].index];
        curve[rank] = (struct keyed){spread_bits(item->first) << 1 | spread_bits(item->end), rank};
    }
    bool sorted = sort_keyed(work, curve, part->count);
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[listed[curve[at].index].index];
        lifetimes->nodes[lifetimes->leaves + at] =
            (struct lifetimes_node){part->count - curve[at].index, item->first, ~item->end};
    }
    for (size_t at = lifetimes->leaves - 1; at != 0; at--)
        gather(lifetimes->nodes, at);
    work_free(curve);
    return sorted;
}

void lifetimes_free(struct lifetimes *lifetimes)
{
    work_free(lifetimes->nodes);
}

uint32_t lifetimes_take(struct lifetimes *lifetimes, uint32_t first, uint32_t end)
{
    struct lifetimes_node *nodes = lifetimes->nodes;
    size_t pending[MOST_LEVELS + 1];
    pending[0] = 1;
    size_t best = 0; /* node 0 stays empty */
    for (size_t count = 1; count != 0; lifetimes->work->steps += 2) {
        size_t at = pending[--count];
        if (nodes[at].priority <= nodes[best].priority || nodes[at].latest_first < first ||
            nodes[at].earliest_end < ~end)
            continue;
        if (at >= lifetimes->leaves) {
            best = at;
            continue;
        }
        size_t better = 2 * at + (nodes[2 * at + 1].priority > nodes[2 * at].priority);
        pending[count++] = better ^ 1;
        pending[count++] = better;
    }
    if (best == 0)
        return NO_ITEM;
    uint32_t rank = lifetimes->part->count - nodes[best].priority;
    nodes[best] = (struct lifetimes_node){0};
    while ((best /= 2) != 0)
        gather(nodes, best);
    return lifetimes->listed[rank].index;
}
