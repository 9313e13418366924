/* Memory that the unwinder publishes to readers without a lock, and so never frees. The unwinder's
 * lock guards it. */
#pragma once

#include "base/parse.h"

/* Zeroed memory, or NULL. */
void *keep_alloc(size_t size);

/* A terminated copy, or NULL. */
const char *keep_string(struct slice text);
