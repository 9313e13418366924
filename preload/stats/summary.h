/* The few lines of --summary. */
#pragma once

#include <stddef.h>

#include "router/counters.h"

void summary_print(const struct counters *counters, size_t threshold, bool misses_huge_pages);
