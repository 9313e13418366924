/* From a command line's recordings to an analysis with names, ready for any writer. */
#pragma once

#include "analysis/analysis.h"

/* Warns of whatever is damaged or has changed. Returns false, after one line, if nothing can be
 * read. The analysis starts zeroed but for its observer, and is to be freed either way. */
bool analysis_load(struct analysis *analysis, char *const *operands);

/* Likewise, but it looks up no names. */
bool analysis_read(struct analysis *analysis, char *const *operands);
