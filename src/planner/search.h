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

/* Gives up when the work ends, or after `patience` steps in which it never had more items placed
 * than before. The part must be one that board_is_affordable accepts. */
enum verdict search_part(struct part *part, size_t capacity, uint64_t patience, struct work *work);
