/* The report as one JSON object with every site and type, whose keys docs/reports.md lists. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

void report_write_json(const struct analysis *analysis, FILE *out);

/* The same document without its long lists of sites and types, as a string to be freed. A domain's
 * sites are only its top rows, without frames. */
char *report_json_text(const struct analysis *analysis);
