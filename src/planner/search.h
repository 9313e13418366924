/* The search for a packing of one part within a capacity. It builds from the bottom and from left
 * to right, learns from each dead end (board.h), and starts again in another order when it makes no
 * headway. Given the steps, it finds a packing or proves that there is none. */
#pragma once

#include "planner/problem.h"

enum verdict {
    VERDICT_FITS, /* the part has been offered the packing */
    VERDICT_IMPOSSIBLE,
    VERDICT_OPEN
};

struct effort {
    uint64_t patience; /* steps in a row that never have more items placed than before */
    bool yielding;     /* out of patience, allow a little more height and carry on from there */
};

/* The verdict is about the capacity as given: a search that yields may lower the part and still
 * leave it open. The part must be one that board_is_affordable accepts. */
enum verdict search_part(struct part *part, size_t capacity, struct effort effort,
                         struct work *work);
