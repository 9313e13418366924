/* An order that learns from packings. Each section has a heat, at first from how full it is, and an
 * item weighs the heat that it lives through. Sections that a packing left too high get hotter, so
 * the next one serves them sooner and wastes its room elsewhere. */
#pragma once

#include "planner/order.h"
#include "planner/sort.h"

struct heat {
    const struct part *part;
    struct work *work;
    uint64_t *heats;   /* by section */
    size_t *sums;      /* by section, and one more; scratch */
    uint64_t *weights; /* by item; scratch */
};

/* Returns false without memory; it is to be freed in any case. */
bool heat_init(struct heat *heat, const struct part *part, struct work *work);
void heat_free(struct heat *heat);

/* Sorts a list of the items again, the hottest first, with a little chance in it. */
bool heat_order(struct heat *heat, struct keyed *listed);

/* Heats the sections in which this packing ends above the target. */
void heat_learn(struct heat *heat, const size_t *offsets, size_t target);
