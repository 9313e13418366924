/* The search for a packing of one part within a capacity. It builds from the bottom and from left
 * to right, learns a nogood from each conflict (search_state.h), and restarts in another order when
 * it makes no progress. Given the steps, it finds a packing or proves that there is none. */
#pragma once

#include "planner/problem.h"

enum outcome {
    OUTCOME_FEASIBLE, /* the part has been offered the packing */
    OUTCOME_INFEASIBLE,
    OUTCOME_UNKNOWN
};

struct stall_policy {
    uint64_t stall_limit; /* steps in a row that never have more items placed than before */
    bool relaxes; /* at the stall limit, allow a little more height and carry on from there */
};

/* The outcome is about the capacity as given: a search that relaxes it may lower the part and still
 * leave the outcome unknown. The part must be one that search_state_is_affordable accepts. */
enum outcome search_part(struct part *part, size_t capacity, struct stall_policy policy,
                         struct budget *budget);
