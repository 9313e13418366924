/* The report as one HTML file, which holds its own styles, code and data. */
#pragma once

#include <stdio.h>

#include "timeline/timeline.h"

/* It thins the timelines as far as the file's bound demands. Returns false after saying why. */
bool report_write_html(const struct analysis *analysis, struct timelines *timelines, FILE *out);
