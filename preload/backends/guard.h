/* --guard: each buffer has a mapping of its own that ends at an inaccessible page, and stays
 * inaccessible for a while once freed. A fault there is reported with where the buffer was
 * allocated and freed, and then takes its normal course. The heap's lock guards these calls. */
#pragma once

#include "stack/stack.h"

/* Installs the handler for SIGSEGV. */
void guard_init(void);

/* Zeroed memory, or NULL. */
void *guard_get(size_t size, size_t alignment, const struct stack *stack);

/* Returns false, having reported it, if the padding before the guard page was overwritten. */
bool guard_free(void *data, const struct stack *stack);

/* If this is a freed buffer, prints its history and returns true. */
bool guard_explain_freed(const void *data);
