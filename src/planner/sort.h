/* A stable sort by whole numbers, which is charged to the call's budget. */
#pragma once

#include "planner/budget.h"

struct keyed {
    uint64_t key;
    uint32_t index;
};

/* Sorts by key, and keeps the order of equal keys. Returns false without memory. */
bool sort_keyed(struct budget *budget, struct keyed *entries, size_t count);
