/* From a command line's recordings to a model with names, ready for any writer. */
#pragma once

#include "passes/recordings.h"

/* Like analysis_read, and then runs the passes that every report needs. */
bool analysis_load(struct analysis *analysis, char *const *operands,
                   const struct observer *observer);
