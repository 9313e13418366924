/* A heuristic that builds from the bottom. The tops of the placed items form a skyline. A valley in
 * it takes the first item, in some order, that lives within it, or else fills up to its lower rim.
 * The cost depends little on how many items live at once. */
#pragma once

#include "planner/order.h"

/* Offers the part one such packing, unless the work ends or it proves no better. */
void skyline_pack(struct part *part, enum order order, bool shaken, struct work *work);
