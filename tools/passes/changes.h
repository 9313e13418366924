/* What differs between two models, by site, by type and by owner. Sites are matched by what
 * survives a rebuild: their function, operator and Python file, never an address or a line. */
#pragma once

#include "model/model.h"
#include "passes/byte_changes.h"

struct change {
    const char *name;
    uint64_t of[2][FIGURE_COUNT]; /* by side */
};

struct changes_by_name {
    ARRAY(struct change) all; /* those that differ, the largest change at the peak first */
    struct intern names;
};

enum total {
    TOTAL_CYCLES = COUNTER_COUNT,
    TOTAL_PER_CYCLE,
    TOTAL_LEAK,
    TOTAL_RESIDENT,
    TOTAL_COUNT
};

struct comparison {
    uint64_t totals[2][TOTAL_COUNT];
    struct changes_by_name sites;
    struct changes_by_name types;
    struct account_changes account;
    struct domain_changes domains;
};

/* It leaves TOTAL_LEAK, which is a finding, to the caller. */
struct comparison comparison_of(const struct model sides[2]);
void comparison_free(struct comparison *comparison);

/* Puts the largest change of that figure first. */
void changes_rank(struct changes_by_name *changes, enum figure figure);
