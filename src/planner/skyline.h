/* A heuristic that builds from the bottom. The tops of the placed items form a skyline. A valley in
 * it takes the first item, in some order, that lives within it, or else fills up to its lower rim.
 * The cost depends little on how many items live at once. */
#pragma once

#include "planner/order.h"

/* Offers the part one such packing, unless the work ends. */
void skyline_pack(struct part *part, enum order order, struct work *work);

/* Offers it one after another, each in an order that has learnt from the last (heat.h), until it is
 * down to the target or the rounds or the work end. */
void skyline_refine(struct part *part, size_t target, uint64_t rounds, struct work *work);
