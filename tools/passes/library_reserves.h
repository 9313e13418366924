/* A plan's lines for the pools and workspaces that the program made itself. */
#pragma once

#include "format/plan.h"
#include "model/objects.h"

struct own_tuning {
    size_t pools; /* those that got lines */
    size_t workspaces;
    size_t passed_over;            /* those that got none, though they missed */
    uint64_t of[USE_FIGURE_COUNT]; /* the recorded sums of those that got lines */
};

/* The objects are ranked, so the neediest get the lines that there is room for. */
struct own_tuning own_add_lines(const struct objects *objects, struct plan *plan);
