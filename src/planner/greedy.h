/* First fit: each item in turn takes the lowest gap that holds it. */
#pragma once

#include "planner/order.h"

/* Offers the part one such packing, unless the work ends first. */
void greedy_pack(struct part *part, enum order order, struct work *work);
