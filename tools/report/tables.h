/* The text report's tables of sites and types. Sites of the same name share a row. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

/* Prints those that have any rows, sharing out so many lines; the last ones may not fit. */
void print_tables(const struct analysis *analysis, FILE *out, size_t lines, bool with_spills);
