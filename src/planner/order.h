/* The orders in which the heuristics and the search try items. */
#pragma once

#include "planner/problem.h"
#include "planner/sort.h"

enum order {
    ORDER_SPAN, /* the longest-lived first */
    ORDER_AREA, /* by size times span */
    ORDER_SIZE
};

/* Lists the part's items in that order, with each weight raised by up to 30% at random if
 * `perturbed`. Returns false without memory. */
bool order_items(const struct part *part, enum order order, bool perturbed, struct keyed *listed,
                 struct budget *budget);

/* Sorts a list again, by a weight for each item, the heaviest first. Equals keep their order. */
bool order_by_weights(const struct part *part, const uint64_t *weights, struct keyed *listed,
                      struct budget *budget);
