#include "planner/order.h"

#include "planner/sort.h"

#define NOISE_SCALE 256
#define NOISE_RANGE 77

static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static uint64_t weight_of(const struct item *item, enum order order)
{
    if (order == ORDER_AREA)
        return times(item->size, item_span(item));
    return order == ORDER_SIZE ? item->size : item_span(item);
}

bool order_items(const struct part *part, enum order order, bool perturbed, struct keyed *listed,
                 struct budget *budget)
{
    enum order ties = order == ORDER_SPAN ? ORDER_SIZE : ORDER_SPAN;
    for (uint32_t at = 0; at < part->count; at++)
        listed[at] = (struct keyed){~weight_of(&part->items[at], ties), at};
    if (!sort_keyed(budget, listed, part->count))
        return false;
    for (uint32_t at = 0; at < part->count; at++) {
        uint64_t factor = perturbed ? NOISE_SCALE + budget_random(budget, NOISE_RANGE) : 1;
        listed[at].key = ~times(weight_of(&part->items[listed[at].index], order), factor);
    }
    return sort_keyed(budget, listed, part->count);
}

bool order_by_weights(const struct part *part, const uint64_t *weights, struct keyed *listed,
                      struct budget *budget)
{
    for (uint32_t at = 0; at < part->count; at++)
        listed[at].key = ~weights[listed[at].index];
    return sort_keyed(budget, listed, part->count);
}
