/* The items that are yet to be placed, searched for the first in some order among those that live
 * within given sections. Lifetimes are points in a plane, kept along a Z-shaped curve under a
 * binary tree of bounds. */
#pragma once

#include "planner/problem.h"
#include "planner/sort.h"

struct lifetime_index {
    const struct part *part;
    const struct keyed *listed;
    struct lifetime_index_node *nodes;
    size_t leaves;
    struct budget *budget;
};

/* Holds all the part's items. It borrows `listed`, their order. Returns false without memory; it is
 * to be freed in any case. */
bool lifetime_index_init(struct lifetime_index *index, const struct part *part,
                         const struct keyed *listed, struct budget *budget);
void lifetime_index_free(struct lifetime_index *index);

/* Removes and returns the first item within [first, end), or returns NO_ITEM. */
uint32_t lifetime_index_take(struct lifetime_index *index, uint32_t first, uint32_t end);
