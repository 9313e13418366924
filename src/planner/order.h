/* The orders in which the heuristics and the search try items. */
#pragma once

#include "planner/problem.h"

enum order {
    ORDER_SIZE, /* the largest first */
    ORDER_SPAN, /* the longest-lived first */
    ORDER_AREA, /* by size times span */
    ORDER_COUNT
};

/* Lists the part's items in that order. Returns false without memory. */
bool order_items(const struct part *part, enum order order, struct keyed *listed,
                 struct work *work);
