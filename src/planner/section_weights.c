#include "planner/section_weights.h"

#include <string.h>

#include "planner/sort.h"

/* Weights are fractions of 2^WEIGHT_BITS: whole numbers give one order on every machine. */
#define WEIGHT_BITS 24
#define SQUARINGS 4 /* a section 4% below the peak starts with half the weight */
#define MOST_GAIN 2
#define NOISE_SCALE 64
#define NOISE_RANGE 4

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
    return (value << WEIGHT_BITS) / whole;
}

bool section_weights_init(struct section_weights *weights, const struct part *part,
                          struct budget *budget)
{
    *weights = (struct section_weights){.part = part, .budget = budget};
    if (!BUDGET_ALLOC(budget, weights->by_section, part->sections) ||
        !BUDGET_ALLOC(budget, weights->sums, part->sections + (size_t)1) ||
        !BUDGET_ALLOC(budget, weights->by_item, part->count))
        return false;
    part_loads(part, weights->sums);
    size_t peak = largest(weights->sums, part->sections);
    for (uint32_t section = 0; section < part->sections; section++) {
        uint64_t value = fraction(weights->sums[section], peak);
        for (unsigned count = 0; count < SQUARINGS; count++)
            value = value * value >> WEIGHT_BITS;
        weights->by_section[section] = value + 1;
    }
    return true;
}

void section_weights_free(struct section_weights *weights)
{
    budget_free(weights->by_section);
    budget_free(weights->sums);
    budget_free(weights->by_item);
}

bool section_weights_order(struct section_weights *weights, struct keyed *listed)
{
    const struct part *part = weights->part;
    weights->sums[0] = 0;
    for (uint32_t section = 0; section < part->sections; section++)
        weights->sums[section + 1] = weights->sums[section] + weights->by_section[section];
    for (uint32_t at = 0; at < part->count; at++)
        weights->by_item[at] =
            (weights->sums[part->items[at].end] - weights->sums[part->items[at].first]) *
            (NOISE_SCALE + budget_random(weights->budget, NOISE_RANGE));
    return order_by_weights(part, weights->by_item, listed, weights->budget);
}

void section_weights_update(struct section_weights *weights, const size_t *offsets, size_t target)
{
    const struct part *part = weights->part;
    size_t *excesses = weights->sums;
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
        weights->by_section[section] +=
            weights->by_section[section] * MOST_GAIN * fraction(excesses[section], worst) >>
            WEIGHT_BITS;
    size_t heaviest = largest(weights->by_section, part->sections);
    for (uint32_t section = 0; section < part->sections; section++)
        weights->by_section[section] = fraction(weights->by_section[section], heaviest) + 1;
    weights->budget->steps += 8 * (uint64_t)part->sections + part->count;
}
