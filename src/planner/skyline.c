#include "planner/skyline.h"

#include "planner/lifetime_index.h"
#include "planner/section_weights.h"
#include "planner/sort.h"

/* Sections at one level. It is kept at its first section, and its last knows where that is. */
struct segment {
    size_t level;
    uint32_t first;
    uint32_t end;
};

struct skyline {
    struct segment *segments;
    uint32_t sections;
};

static struct segment set_segment(struct skyline *skyline, struct segment segment)
{
    if (segment.first < segment.end)
        skyline->segments[segment.first] = skyline->segments[segment.end - 1] = segment;
    return segment;
}

static size_t level_before(const struct skyline *skyline, struct segment segment)
{
    return segment.first == 0 ? SIZE_MAX : skyline->segments[segment.first - 1].level;
}

static size_t level_after(const struct skyline *skyline, struct segment segment)
{
    return segment.end == skyline->sections ? SIZE_MAX : skyline->segments[segment.end].level;
}

/* Joins the segment with neighbours at its level, and goes downhill until there is no lower one. */
static struct segment find_valley(struct skyline *skyline, struct segment segment)
{
    for (;;) {
        if (level_before(skyline, segment) == segment.level)
            segment.first = skyline->segments[segment.first - 1].first;
        else if (level_after(skyline, segment) == segment.level)
            segment.end = skyline->segments[segment.end].end;
        else if (level_before(skyline, set_segment(skyline, segment)) < segment.level)
            segment = skyline->segments[segment.first - 1];
        else if (level_after(skyline, segment) < segment.level)
            segment = skyline->segments[segment.end];
        else
            return segment;
    }
}

static bool build(const struct part *part, struct skyline *skyline, struct lifetime_index *unplaced,
                  size_t *offsets, struct budget *budget)
{
    struct segment valley = {0, 0, part->sections};
    for (uint32_t placed = 0; placed < part->count; budget->steps += 20) {
        if (budget_is_spent(budget))
            return false;
        valley = find_valley(skyline, valley);
        uint32_t index = lifetime_index_take(unplaced, valley.first, valley.end);
        if (index == NO_ITEM) {
            valley.level = min_size(level_before(skyline, valley), level_after(skyline, valley));
            continue;
        }
        const struct item *item = &part->items[index];
        offsets[index] = align_up(valley.level, item->alignment);
        placed++;
        set_segment(skyline, (struct segment){valley.level, valley.first, item->first});
        set_segment(skyline, (struct segment){valley.level, item->end, valley.end});
        valley = (struct segment){offsets[index] + item->size, item->first, item->end};
    }
    return true;
}

static bool offer(struct part *part, const struct keyed *listed, size_t *offsets,
                  struct budget *budget)
{
    struct skyline skyline = {.sections = part->sections};
    struct lifetime_index unplaced = {0};
    bool done = BUDGET_ALLOC(budget, skyline.segments, part->sections) &&
                lifetime_index_init(&unplaced, part, listed, budget) &&
                build(part, &skyline, &unplaced, offsets, budget);
    if (done)
        part_offer(part, offsets);
    lifetime_index_free(&unplaced);
    budget_free(skyline.segments);
    return done;
}

void skyline_pack(struct part *part, enum order order, struct budget *budget)
{
    struct keyed *listed;
    size_t *offsets = NULL;
    if (BUDGET_ALLOC(budget, listed, part->count) && BUDGET_ALLOC(budget, offsets, part->count) &&
        order_items(part, order, false, listed, budget))
        offer(part, listed, offsets, budget);
    budget_free(offsets);
    budget_free(listed);
}

void skyline_refine(struct part *part, size_t target, uint64_t rounds, struct budget *budget)
{
    struct section_weights weights;
    struct keyed *listed = NULL;
    size_t *offsets = NULL;
    if (section_weights_init(&weights, part, budget) && BUDGET_ALLOC(budget, listed, part->count) &&
        BUDGET_ALLOC(budget, offsets, part->count) &&
        order_items(part, ORDER_SPAN, false, listed, budget)) {
        while (rounds-- != 0 && part->height > target && section_weights_order(&weights, listed) &&
               offer(part, listed, offsets, budget))
            section_weights_update(&weights, offsets, target);
    }
    budget_free(offsets);
    budget_free(listed);
    section_weights_free(&weights);
}
