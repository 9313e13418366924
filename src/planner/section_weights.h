/* An item order that adapts by constraint weighting. Each section has a weight, at first from how
 * full it is, and an item weighs the sum of the sections that it lives in. Sections that a packing
 * left too high gain weight, so the next one serves them sooner and wastes its room elsewhere. */
#pragma once

#include "planner/order.h"
#include "planner/sort.h"

struct section_weights {
    const struct part *part;
    struct budget *budget;
    uint64_t *by_section;
    size_t *sums;      /* by section, and one more; scratch */
    uint64_t *by_item; /* scratch */
};

/* Returns false without memory; it is to be freed in any case. */
bool section_weights_init(struct section_weights *weights, const struct part *part,
                          struct budget *budget);
void section_weights_free(struct section_weights *weights);

/* Sorts a list of the items again, the heaviest first, with a little random noise. */
bool section_weights_order(struct section_weights *weights, struct keyed *listed);

/* Adds weight to the sections in which this packing ends above the target. */
void section_weights_update(struct section_weights *weights, const size_t *offsets, size_t target);
