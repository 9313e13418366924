/* A heuristic that builds from the bottom. The tops of the placed items form a skyline. A valley in
 * it takes the first item, in some order, that lives within it, or else fills up to its lower rim.
 * The cost depends little on how many items live at once. */
#pragma once

#include "planner/order.h"

/* Offers the part one such packing, unless the budget runs out. */
void skyline_pack(struct part *part, enum order order, struct budget *budget);

/* Offers it one after another, each in an order that has learnt from the last (section_weights.h),
 * until it is down to the target or the rounds or the budget run out. */
void skyline_refine(struct part *part, size_t target, uint64_t rounds, struct budget *budget);
