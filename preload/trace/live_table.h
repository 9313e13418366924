/* The live allocations of all domains, so that a free finds its slot and a snapshot can list them.
 * The recorder's lock guards it. */
#pragma once

#include "base/hash.h"
#include "trace/event.h"

struct live {
    struct allocation_id key;
    uint64_t size, weight, time;
    uint64_t serial; /* counts allocations; 0 while this record is spare */
    uint32_t slot, stack, late_type, route;
    struct live *parent; /* while that has the next serial; or the next spare */
    uint64_t parent_serial;
    struct tarn_type type;
    UT_hash_handle hh; /* in order of allocation, so a parent comes before what lies in it */
};

/* It starts zeroed. */
struct live_table {
    struct live *all;
    struct live *spares; /* the last that was removed first, which keeps slots dense */
    uint32_t slots;
    uint64_t serial;
};

/* The key must be new. Returns NULL for lack of memory. */
struct live *live_table_add(struct live_table *table, const struct allocation *allocation);
struct live *live_table_find(const struct live_table *table, struct allocation_id key);
void live_table_remove(struct live_table *table, struct live *live);
const char *live_table_check(const struct live_table *table);

/* As a record has it: the slot plus 1, or 0. */
static inline uint64_t live_parent(const struct live *live)
{
    bool lasts = live->parent != NULL && live->parent->serial == live->parent_serial;
    return lasts ? live->parent->slot + 1 : 0;
}
