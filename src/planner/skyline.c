#include "planner/skyline.h"

#include "planner/heat.h"
#include "planner/lifetimes.h"
#include "planner/sort.h"

/* Sections at one level. It is kept at its first section, and its last knows where that is. */
struct ledge {
    size_t level;
    uint32_t first;
    uint32_t end;
};

struct skyline {
    struct ledge *ledges;
    uint32_t sections;
};

static struct ledge set_ledge(struct skyline *skyline, struct ledge ledge)
{
    if (ledge.first < ledge.end)
        skyline->ledges[ledge.first] = skyline->ledges[ledge.end - 1] = ledge;
    return ledge;
}

static size_t level_before(const struct skyline *skyline, struct ledge ledge)
{
    return ledge.first == 0 ? SIZE_MAX : skyline->ledges[ledge.first - 1].level;
}

static size_t level_after(const struct skyline *skyline, struct ledge ledge)
{
    return ledge.end == skyline->sections ? SIZE_MAX : skyline->ledges[ledge.end].level;
}

/* Joins the ledge with neighbours at its level, and goes downhill until there is no lower one. */
static struct ledge find_valley(struct skyline *skyline, struct ledge ledge)
{
    for (;;) {
        if (level_before(skyline, ledge) == ledge.level)
            ledge.first = skyline->ledges[ledge.first - 1].first;
        else if (level_after(skyline, ledge) == ledge.level)
            ledge.end = skyline->ledges[ledge.end].end;
        else if (level_before(skyline, set_ledge(skyline, ledge)) < ledge.level)
            ledge = skyline->ledges[ledge.first - 1];
        else if (level_after(skyline, ledge) < ledge.level)
            ledge = skyline->ledges[ledge.end];
        else
            return ledge;
    }
}

static bool build(const struct part *part, struct skyline *skyline, struct lifetimes *unplaced,
                  size_t *offsets, struct work *work)
{
    struct ledge valley = {0, 0, part->sections};
    for (uint32_t placed = 0; placed < part->count; work->steps += 20) {
        if (work_is_over(work))
            return false;
        valley = find_valley(skyline, valley);
        uint32_t index = lifetimes_take(unplaced, valley.first, valley.end);
        if (index == NO_ITEM) {
            valley.level = min_size(level_before(skyline, valley), level_after(skyline, valley));
            continue;
        }
        const struct item *item = &part->items[index];
        offsets[index] = align_up(valley.level, item->alignment);
        placed++;
        set_ledge(skyline, (struct ledge){valley.level, valley.first, item->first});
        set_ledge(skyline, (struct ledge){valley.level, item->end, valley.end});
        valley = (struct ledge){offsets[index] + item->size, item->first, item->end};
    }
    return true;
}

static bool offer(struct part *part, const struct keyed *listed, size_t *offsets, struct work *work)
{
    struct skyline skyline = {.sections = part->sections};
    struct lifetimes unplaced = {0};
    bool done = WORK_ALLOC(work, skyline.ledges, part->sections) &&
                lifetimes_init(&unplaced, part, listed, work) &&
                build(part, &skyline, &unplaced, offsets, work);
    if (done)
        part_offer(part, offsets);
    lifetimes_free(&unplaced);
    work_free(skyline.ledges);
    return done;
}

void skyline_pack(struct part *part, enum order order, struct work *work)
{
    struct keyed *listed;
    size_t *offsets = NULL;
    if (WORK_ALLOC(work, listed, part->count) && WORK_ALLOC(work, offsets, part->count) &&
        order_items(part, order, false, listed, work))
        offer(part, listed, offsets, work);
    work_free(offsets);
    work_free(listed);
}

void skyline_refine(struct part *part, size_t target, uint64_t rounds, struct work *work)
{
    struct heat heat;
    struct keyed *listed = NULL;
    size_t *offsets = NULL;
    if (heat_init(&heat, part, work) && WORK_ALLOC(work, listed, part->count) &&
        WORK_ALLOC(work, offsets, part->count) &&
        order_items(part, ORDER_SPAN, false, listed, work)) {
        while (rounds-- != 0 && part->height > target && heat_order(&heat, listed) &&
               offer(part, listed, offsets, work))
            heat_learn(&heat, offsets, target);
    }
    work_free(offsets);
    work_free(listed);
    heat_free(&heat);
}
