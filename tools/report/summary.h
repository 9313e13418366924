/* The report as one screen of text: what is missing from the recording, the totals, the tables. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

void report_write_text(const struct analysis *analysis, FILE *out);
