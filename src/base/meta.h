/* Memory for the engines' own records, which never live inside the buffers.
 * Whoever links the engines supplies these two: the library takes from the heap (meta.c), the
 * interposer from its own mappings, and the tests inject failures. */
#pragma once

#include <stddef.h>

/* Returns zeroed memory, or NULL. */
void *meta_alloc(size_t size);

/* `size` is the one that was asked for. NULL is ignored. */
void meta_free(void *data, size_t size);
