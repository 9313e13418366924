/* Builds a model from the files of recordings. */
#pragma once

#include "model/model.h"

/* Warns of whatever is damaged. Returns false, after one line, if nothing can be read. The model
 * starts zeroed, and is to be freed either way. The observer may be NULL. */
bool model_read(struct model *model, char *const *operands, const struct observer *observer);

/* Gives each process that spilled under a limit its `needed_limit`, by replay. Returns false after
 * logging why. */
bool find_needed_limits(struct model *model);
