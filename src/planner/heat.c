#include "planner/heat.h"

#include <string.h>

#include "planner/sort.h"

/* Heats are fractions of 2^HEAT_BITS: whole numbers give one order on every machine. */
#define HEAT_BITS 24
#define SQUARINGS 4 /* a section 4% below the peak starts with half its heat */
#define MOST_GAIN 2
#define CHANCE_SCALE 64
#define CHANCE_RANGE 4

static size_t largest(const size_t *values, size_t count)
{
    size_t most = 1;
    for (size_t at = 0; at < count; at++)
        most = max_size(most, values[at]);
    return most;
}

static uint64_t fraction(uint64_t value, uint64_t whole)
{
    for (; whole > UINT32_MAX; whole /= 256)
        value /= 256;
    return (value << HEAT_BITS) / whole;
}

bool heat_init(struct heat *heat, const struct part *part, struct work *work)
{
    *heat = (struct heat){.part = part, .work = work};
    if (!WORK_ALLOC(work, heat->heats, part->sections) ||
        !WORK_ALLOC(work, heat->sums, part->sections + (size_t)1) ||
        !WORK_ALLOC(work, heat->weights, part->count))
        return false;
    part_loads(part, heat->sums);
    size_t peak = largest(heat->sums, part->sections);
    for (uint32_t section = 0; section < part->sections; section++) {
        uint64_t value = fraction(heat->sums[section], peak);
        for (unsigned count = 0; count < SQUARINGS; count++)
            value = value * value >> HEAT_BITS;
        heat->heats[section] = value + 1;
    }
    return true;
}

void heat_free(struct heat *heat)
{
    work_free(heat->heats);
    work_free(heat->sums);
    work_free(heat->weights);
}

bool heat_order(struct heat *heat, struct keyed *listed)
{
    const struct part *part = heat->part;
    heat->sums[0] = 0;
    for (uint32_t section = 0; section < part->sections; section++)
        heat->sums[section + 1] = heat->sums[section] + heat->heats[section];
    for (uint32_t at = 0; at < part->count; at++)
        heat->weights[at] = (heat->sums[part->items[at].end] - heat->sums[part->items[at].first]) *
                            (CHANCE_SCALE + work_random(heat->work, CHANCE_RANGE));
    return order_again(part, heat->weights, listed, heat->work);
}

void heat_learn(struct heat *heat, const size_t *offsets, size_t target)
{
    const struct part *part = heat->part;
    size_t *excesses = heat->sums;
    memset(excesses, 0, (part->sections + (size_t)1) * sizeof *excesses);
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[at];
        size_t above = min_size(excess(offsets[at] + item->size, target), item->size);
        excesses[item->first] += above;
        excesses[item->end] -= above;
    }
    for (uint32_t section = 1; section < part->sections; section++)
        excesses[section] += excesses[section - 1];
    size_t worst = largest(excesses, part->sections);
    for (uint32_t section = 0; section < part->sections; section++)
        heat->heats[section] +=
            heat->heats[section] * MOST_GAIN * fraction(excesses[section], worst) >> HEAT_BITS;
    size_t hottest = largest(heat->heats, part->sections);
    for (uint32_t section = 0; section < part->sections; section++)
        heat->heats[section] = fraction(heat->heats[section], hottest) + 1;
    heat->work->steps += 8 * (uint64_t)part->sections + part->count;
}
