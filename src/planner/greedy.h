/* The two heuristics that take the items in a fixed order and never look back. */
#pragma once

#include "planner/order.h"

/* Offers the part what a simple allocator would do: slots by size class, in order of time. This
 * takes linear time and heeds no budget, so that even a time-out leaves a usable packing. */
void greedy_by_class(struct part *part, struct budget *budget);

/* Offers the part first fit, the largest first, unless the budget runs out or that packing
 * proves no better. */
void greedy_by_size(struct part *part, struct budget *budget);
