/* The two heuristics that take the items in a fixed order and never look back. */
#pragma once

#include "planner/order.h"

/* Offers the part what an allocator would do: best fit, in order of time. This takes O(n log n)
 * and heeds no budget, so that there is always a fair packing to return. */
void greedy_online(struct part *part, struct work *work);

/* Offers the part first fit, the largest first, unless the work ends or it proves no better. */
void greedy_by_size(struct part *part, struct work *work);
