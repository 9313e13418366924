/* The few lines of --summary. */
#pragma once

#include <stdbool.h>

#include "router/counters.h"

void summary_print(const struct counters *counters, bool has_huge_pages);
