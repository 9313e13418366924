/* Numbers distinct byte strings from 0, in order of first appearance, so that whatever belongs to
 * them can live in plain arrays. A table starts zeroed. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

#define INTERN_ABSENT UINT32_MAX

struct intern {
    struct interned *table;
    ARRAY(struct interned *) entries;
};

static inline size_t intern_count(const struct intern *intern)
{
    return intern->entries.count;
}

/* Returns the key's number, which is the former count if the key is new. */
uint32_t intern_add(struct intern *intern, const void *key, size_t size);

/* Returns the key's number, or INTERN_ABSENT. */
uint32_t intern_find(const struct intern *intern, const void *key, size_t size);

/* The table's copy of a key: aligned to 8, followed by a NUL, never moved. `size` may be NULL. */
const void *intern_key(const struct intern *intern, size_t number, size_t *size);

/* Adds a string and returns the table's copy. */
const char *intern_string(struct intern *intern, const char *string);

void intern_clear(struct intern *intern);
