/* The orders in which the heuristics and the search try items. */
#pragma once

#include "planner/problem.h"
#include "planner/sort.h"

enum order {
    ORDER_SPAN, /* the longest-lived first */
    ORDER_AREA, /* by size times span */
    ORDER_SIZE
};

/* Lists the part's items in that order, with each weight raised by up to 30% at random if `shaken`.
 * Returns false without memory. */
bool order_items(const struct part *part, enum order order, bool shaken, struct keyed *listed,
                 struct work *work);

/* Sorts a list again, by a weight for each item, the heaviest first. Equals keep their order. */
bool order_again(const struct part *part, const uint64_t *weights, struct keyed *listed,
                 struct work *work);
