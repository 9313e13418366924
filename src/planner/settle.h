/* A part seen as if its long-lived items lived throughout. Weights that are loaded one by one tie a
 * whole recording into one part. Settled at the bottom, they let it fall apart into its cycles.
 * A packing of the settled part serves the part too, but a proof about it says nothing. */
#pragma once

#include "planner/problem.h"

/* Builds that problem, with the part's items as its buffers. Returns false if no item can settle
 * without raising the peak above the capacity, or without memory. Free it in any case. */
bool settle_part(const struct part *part, size_t capacity, struct problem *settled,
                 struct work *work);

/* Offers the part the settled problem's packing. */
void settle_offer(struct part *part, const struct problem *settled, struct work *work);
