/* What differs between two analyses, by site and by type. Sites are matched by what survives a
 * rebuild: their function, operator and Python file, never an address or a line. */
#pragma once

#include "analysis/analysis.h"

enum side {
    BEFORE,
    AFTER
};

struct change {
    const char *name;
    uint64_t of[2][FIGURE_COUNT]; /* by side */
};

struct changes_by_name {
    ARRAY(struct change) all; /* those that differ, the largest change at the peak first */
    struct intern names;
};

struct changes_by_name changes_of_sites(const struct analysis sides[2]);
struct changes_by_name changes_of_types(const struct analysis sides[2]);

/* Puts the largest change of that figure first. */
void changes_rank(struct changes_by_name *changes, enum figure figure);
void changes_free(struct changes_by_name *changes);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}
