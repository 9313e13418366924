/* The report's `cycles` object. */
#pragma once

#include "analysis/analysis.h"
#include "report/json_values.h"

/* Sums over so many processes. */
json_t *cycles_value(const struct process *processes, size_t count, bool with_list);
