/* A simpler problem for a part, with the lifetimes of its long-lived items extended to the whole.
 * Model weights that are loaded one by one tie a whole recording into one part. Extended, they go
 * to the bottom and let it fall apart into its cycles. A packing of the extended problem serves the
 * part too, but a proof about it says nothing. */
#pragma once

#include "planner/problem.h"

/* Builds that problem, with the part's items as its buffers. Returns false if no lifetime can be
 * extended without raising the peak above the capacity, or without memory. Free it in any case. */
bool long_lived_extend(const struct part *part, size_t capacity, struct problem *extended,
                       struct budget *budget);

/* Offers the part the extended problem's packing. */
void long_lived_offer(struct part *part, const struct problem *extended, struct budget *budget);
