#include "planner/order.h"

static uint64_t weight_of(const struct item *item, enum order order)
{
    uint64_t area;
    if (order == ORDER_AREA)
        return __builtin_mul_overflow(item->size, item_span(item), &area) ? UINT64_MAX : area;
    return order == ORDER_SIZE ? item->size : item_span(item);
}

bool order_items(const struct part *part, enum order order, struct keyed *listed, struct work *work)
{
    enum order ties = order == ORDER_SIZE ? ORDER_SPAN : ORDER_SIZE;
    for (uint32_t at = 0; at < part->count; at++)
        listed[at] = (struct keyed){~weight_of(&part->items[at], ties), at};
    if (!work_sort(work, listed, part->count))
        return false;
    for (uint32_t at = 0; at < part->count; at++)
        listed[at].key = ~weight_of(&part->items[listed[at].index], order);
    return work_sort(work, listed, part->count);
}
