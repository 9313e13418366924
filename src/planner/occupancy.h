/* The addresses that placed items take in each section, and the lowest gap for another item.
 * A segment tree over the sections holds merged ranges, so a search for a gap passes over a solid
 * stack of items at once, however many they are. */
#pragma once

#include "planner/problem.h"

struct occupancy {
    struct occupancy_node *nodes;
    size_t leaves;
    size_t longest;
    struct budget *budget;
};

/* No item that is added or looked for may span more than `longest` sections.
 * Returns false without memory; it is to be freed in any case. */
bool occupancy_init(struct occupancy *occupancy, size_t sections, size_t longest,
                    struct budget *budget);
void occupancy_free(struct occupancy *occupancy);

/* Without memory, this leaves the occupancy fit only to be freed, and says so in the budget. */
void occupancy_add(struct occupancy *occupancy, const struct item *item, size_t offset);

size_t occupancy_lowest_gap(struct occupancy *occupancy, const struct item *item);
