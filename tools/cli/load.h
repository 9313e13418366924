/* From a command line's recordings to a model with names, ready for any writer. */
#pragma once

#include "passes/recordings.h"

/* Like model_read_member, and then runs the passes that every report needs. */
bool model_load_member(struct model *model, const struct fleet *fleet,
                       const struct fleet_member *member, const struct observer *observer);

/* The sums over all members. With several it has no account, and is not fit for findings. */
bool model_load_sums(struct model *model, const struct fleet *fleet);

/* The container that started last, of those that the operands hold. */
bool model_load(struct model *model, char *const *operands, const struct observer *observer);
