/* The live allocations of all domains, so that a free finds its slot and a snapshot can list them.
 * The recorder's lock guards it. */
#pragma once

#include "base/hash.h"
#include "base/tree.h"
#include "trace/event.h"

struct live {
    struct allocation_id key;
    uint64_t size, weight, time;
    uint64_t serial; /* counts allocations; 0 while this record is spare */
    uint32_t slot, stack, late_type, route, label;
    bool holds_stack, is_on_device;
    struct tree_node range; /* its start and end, if it is a range; else the end is 0 */
    struct live *parent;    /* while that has the next serial; or the next spare */
    uint64_t parent_serial;
    struct tarn_type type;
    UT_hash_handle hh; /* in order of allocation, so a parent comes before what lies in it */
};

/* It starts zeroed. */
struct live_table {
    struct live *all;
    struct live *spares; /* the last that was removed first, which keeps slots dense */
    struct tree_node *ranges;
    uint64_t bytes; /* the sum of live_bytes; also read without the lock */
    uint32_t slots;
    uint64_t serial;
};

/* The key must be new. Returns NULL for lack of memory. */
struct live *live_table_add(struct live_table *table, const struct allocation *allocation);
struct live *live_table_find(const struct live_table *table, struct allocation_id key);

/* The first range that has any of these addresses, or NULL. */
struct live *live_table_find_range(const struct live_table *table, uintptr_t start, uintptr_t end);
void live_table_remove(struct live_table *table, struct live *live);

/* For an empty table, whose slots then count from 0 again. */
void live_table_free_spares(struct live_table *table);

const char *live_table_check(const struct live_table *table);

/* As a record has it: the slot plus 1, or 0. */
static inline uint64_t live_parent(const struct live *live)
{
    bool lasts = live->parent != NULL && live->parent->serial == live->parent_serial;
    return lasts ? live->parent->slot + 1 : 0;
}

/* Its part of the table's `bytes`. */
static inline uint64_t live_bytes(const struct live *live)
{
    if (live->range.key.minor != 0 || live->parent_serial != 0 || live->is_on_device)
        return 0;
    return live->weight != 0 ? live->weight : live->size;
}
