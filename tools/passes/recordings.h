/* Builds a model from the files of recordings. */
#pragma once

#include "model/model.h"
#include "reader/fleet.h"

/* Warns of whatever is damaged. Returns false, after one line, if nothing can be read. The model
 * starts zeroed, and is to be freed either way. The observer may be NULL. */
bool model_read(struct model *model, char *const *operands, const struct observer *observer);

/* Likewise, with the member's readings. */
bool model_read_member(struct model *model, const struct fleet_member *member,
                       const struct observer *observer);

/* Likewise for all members, whose allocations it sums. It has readings only if there is just one.
 */
bool model_read_fleet(struct model *model, const struct fleet *fleet);

/* Gives each process that spilled under a limit its `needed_limit`, by replay. Returns false after
 * logging why. */
bool find_needed_limits(struct model *model);
