/* From a command line's recordings to a model with names, ready for any writer. */
#pragma once

#include "passes/recordings.h"

/* Like model_read, and then runs the passes that every report needs. */
bool model_load(struct model *model, char *const *operands, const struct observer *observer);
