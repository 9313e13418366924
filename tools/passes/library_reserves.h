/* A plan's lines for the pools and workspaces that the program made itself. */
#pragma once

#include "format/plan.h"
#include "model/objects.h"

struct library_reserves {
    size_t pools; /* those that got lines */
    size_t workspaces;
    size_t passed_over;            /* those that got none, though they missed */
    uint64_t pinned;               /* bytes that reserves hold beyond what was ever lent at once */
    uint64_t of[USE_FIGURE_COUNT]; /* the recorded sums of those that got lines */
};

/* The objects are ranked, so those with the most misses get the lines that there is room for. */
struct library_reserves library_reserves_add(const struct objects *objects, struct plan *plan);
