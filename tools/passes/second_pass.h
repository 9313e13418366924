/* A second pass over an analysis's files, for writers that need the names before the events. */
#pragma once

#include "model/model.h"

/* Sites and types keep their numbers. The process numbers that the observer sees follow on from
 * those of the first pass. Returns false after saying why. */
bool read_again(struct analysis *analysis, struct observer observer);

/* A recording that is still growing can bring sites that the first pass did not name. */
const struct site *named_site(const struct analysis *analysis, size_t number);
