/* The items that are yet to be placed, searched for the first in some order among those that live
 * within given sections. Lifetimes are points in a plane, kept along a Z-shaped curve under a
 * binary tree of bounds. */
#pragma once

#include "planner/problem.h"
#include "planner/sort.h"

struct lifetimes {
    const struct part *part;
    const struct keyed *listed;
    struct lifetimes_node *nodes;
    size_t leaves;
    struct work *work;
};

/* Holds all the part's items. It borrows `listed`, their order. Returns false without memory; it is
 * to be freed in any case. */
bool lifetimes_init(struct lifetimes *lifetimes, const struct part *part,
                    const struct keyed *listed, struct work *work);
void lifetimes_free(struct lifetimes *lifetimes);

/* Removes and returns the first item within [first, end), or returns NO_ITEM. */
uint32_t lifetimes_take(struct lifetimes *lifetimes, uint32_t first, uint32_t end);
