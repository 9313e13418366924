/* A second pass over a model's files, for writers that need the names before the events. */
#pragma once

#include "model/model.h"

/* Sites and types keep their numbers. The process numbers that the observer sees follow on from
 * those of the first pass. Returns false after logging why. */
bool second_pass_read(struct model *model, struct observer observer);
bool second_pass_read_one(struct model *model, size_t number, struct observer observer);

/* A recording that is still growing can bring sites that the first pass did not name. */
const struct site *named_site(const struct model *model, size_t number);
