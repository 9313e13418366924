#include "trace/live_table.h"

#include "base/check.h"
#include "os/metadata.h"
#include "os/sys.h"

/* The engines' memory is under the heap's lock, so this table has its own. */
static struct metadata memory;
#undef uthash_malloc
#undef uthash_free
#define uthash_malloc(size) metadata_alloc(&memory, size)
#define uthash_free(data, size) metadata_free(&memory, data, size)

struct live *live_table_find(const struct live_table *table, struct allocation_id key)
{
    struct live *live = NULL;
    if (key.id != 0)
        HASH_FIND(hh, table->all, &key, sizeof key, live);
    return live;
}

struct live *live_table_find_range(const struct live_table *table, uintptr_t start, uintptr_t end)
{
    struct tree_node *sides[2];
    tree_around(table->ranges, (struct tree_key){start, 0}, sides);
    struct tree_node *node = sides[sides[0] == NULL || sides[0]->key.minor <= start];
    if (node == NULL || node->key.major >= end || start == end)
        return NULL;
    return (struct live *)((char *)node - offsetof(struct live, range));
}

struct live *live_table_add(struct live_table *table, const struct allocation *allocation)
{
    if (table->spares == NULL) {
        table->spares = metadata_alloc(&memory, sizeof *table->spares);
        if (table->spares == NULL)
            return NULL;
        table->spares->slot = table->slots++;
    }
    struct live *live = table->spares;
    struct live *parent = live_table_find(table, allocation->parent);
    live->key = allocation->key;
    HASH_ADD(hh, table->all, key, sizeof live->key, live);
    if (!HASH_ADDED(live))
        return NULL;
    table->spares = live->parent;
    live->size = allocation->size;
    live->weight = allocation->weight;
    live->is_on_device = allocation->is_on_device;
    live->route = (uint32_t)allocation->routing.route;
    live->time = live->stack = live->late_type = 0;
    live->serial = ++table->serial;
    live->parent = parent;
    live->parent_serial = parent != NULL ? parent->serial : 0;
    if (allocation->type != NULL)
        live->type = *allocation->type;
    else
        type_init_bytes(&live->type, live->size, 0);
    live->range.key = (struct tree_key){live->key.id, 0};
    if (allocation->is_range) {
        live->range.key.minor = live->key.id + live->size;
        tree_insert(&table->ranges, &live->range);
    }
    STORE(table->bytes, table->bytes + live_bytes(live));
    return live;
}

void live_table_remove(struct live_table *table, struct live *live)
{
    HASH_DEL(table->all, live);
    if (live->range.key.minor != 0)
        tree_remove(&table->ranges, &live->range);
    STORE(table->bytes, table->bytes - live_bytes(live));
    live->serial = 0;
    live->parent = table->spares;
    table->spares = live;
}

void live_table_free_spares(struct live_table *table)
{
    for (struct live *spare; (spare = table->spares) != NULL;) {
        table->spares = spare->parent;
        metadata_free(&memory, spare, sizeof *spare);
    }
    table->slots = 0;
}

const char *live_table_check(const struct live_table *table)
{
    uint64_t count = 0;
    for (const struct live *live = table->all; live != NULL; live = live->hh.next, count++)
        CHECK(live->serial > live->parent_serial && live->slot < table->slots);
    for (const struct live *spare = table->spares; spare != NULL; spare = spare->parent, count++)
        CHECK(spare->serial == 0);
    CHECK(count == table->slots);
    return NULL;
}
