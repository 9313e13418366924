#include "planner/lifetime_index.h"

#include "planner/sort.h"

#define MOST_LEVELS 33

/* Of the items below a node. All zero for none. */
struct lifetime_index_node {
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

static void gather(struct lifetime_index_node *nodes, size_t at)
{
    struct lifetime_index_node left = nodes[2 * at];
    struct lifetime_index_node right = nodes[2 * at + 1];
    nodes[at] =
        (struct lifetime_index_node){(uint32_t)max_size(left.priority, right.priority),
                                     (uint32_t)max_size(left.latest_first, right.latest_first),
                                     (uint32_t)max_size(left.earliest_end, right.earliest_end)};
}

bool lifetime_index_init(struct lifetime_index *index, const struct part *part,
                         const struct keyed *listed, struct budget *budget)
{
    *index = (struct lifetime_index){.part = part, .listed = listed, .leaves = 1, .budget = budget};
    while (index->leaves < part->count)
        index->leaves *= 2;
    struct keyed *curve;
    if (!BUDGET_ALLOC(budget, index->nodes, 2 * index->leaves) ||
        !BUDGET_ALLOC(budget, curve, part->count))
        return false;
    for (uint32_t rank = 0; rank < part->count; rank++) {
        const struct item *item = &part->items[listed[rank].index];
        curve[rank] = (struct keyed){spread_bits(item->first) << 1 | spread_bits(item->end), rank};
    }
    bool sorted = sort_keyed(budget, curve, part->count);
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[listed[curve[at].index].index];
        index->nodes[index->leaves + at] =
            (struct lifetime_index_node){part->count - curve[at].index, item->first, ~item->end};
    }
    for (size_t at = index->leaves - 1; at != 0; at--)
        gather(index->nodes, at);
    budget_free(curve);
    return sorted;
}

void lifetime_index_free(struct lifetime_index *index)
{
    budget_free(index->nodes);
}

uint32_t lifetime_index_take(struct lifetime_index *index, uint32_t first, uint32_t end)
{
    struct lifetime_index_node *nodes = index->nodes;
    size_t pending[MOST_LEVELS + 1];
    pending[0] = 1;
    size_t best = 0; /* node 0 stays empty */
    for (size_t count = 1; count != 0; index->budget->steps += 2) {
        size_t at = pending[--count];
        if (nodes[at].priority <= nodes[best].priority || nodes[at].latest_first < first ||
            nodes[at].earliest_end < ~end)
            continue;
        if (at >= index->leaves) {
            best = at;
            continue;
        }
        size_t better = 2 * at + (nodes[2 * at + 1].priority > nodes[2 * at].priority);
        pending[count++] = better ^ 1;
        pending[count++] = better;
    }
    if (best == 0)
        return NO_ITEM;
    uint32_t rank = index->part->count - nodes[best].priority;
    nodes[best] = (struct lifetime_index_node){0};
    while ((best /= 2) != 0)
        gather(nodes, best);
    return index->listed[rank].index;
}
