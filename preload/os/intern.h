/* Gives each different string of bytes an id, for good. Nothing is ever removed or moved, so only
 * adding needs the owner's lock. */
#pragma once

#include "base/parse.h"
#include "os/metadata.h"

#define INTERN_MOST_IDS 100000 /* with 0, which stands for none */

/* Constant once published. */
struct interned {
    const struct interned *next_in_bucket;
    uint64_t digest;
    uint64_t tag; /* a number that is part of the key */
    uint32_t id;
    uint32_t size;
    uint64_t words[]; /* `size` bytes, and then a NUL */
};

/* It starts zeroed. */
struct intern_table {
    uint32_t last_id;
    bool has_overflowed;
    const struct interned *buckets[1 << 13];
    const struct interned *by_id[INTERN_MOST_IDS];
};

/* Returns the id, or 0. A new key is added only with `memory`, which takes the owner's lock. */
uint32_t intern(struct intern_table *table, struct slice key, uint64_t tag,
                struct metadata *memory);
