/* The text report's tables of sites and types. Sites of the same name share a row. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

/* Prints those that have any rows, sharing out about so many lines. */
void print_tables(const struct analysis *analysis, FILE *out, size_t lines, bool with_spills);
