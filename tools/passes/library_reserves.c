#include "passes/library_reserves.h"

#include <string.h>

/* The types of a pool that draws on a workspace take turns in the same memory, and reserves end
 * that. They may take this many times what the pool ever lent at once. */
#define MOST_PINNED 4

static struct plan_own *add_line(struct plan *plan, const struct object *object, uint64_t amount)
{
    struct plan_own *line = &plan->own[plan->own_count++];
    *line = (struct plan_own){.is_pool = object->kind == OBJECT_POOL, .amount = amount};
    memcpy(line->name, object->name, sizeof line->name);
    return line;
}

static double pinned_by(const struct object *pool)
{
    double bytes = 0;
    for (size_t index = 0; (pool->flags & OBJECT_SHARES) != 0 && index < pool->types.count;
         index++) {
        const struct object_type *type = &pool->types.items[index];
        bytes += (double)type->size * (double)type->of[USE_UNRESERVED];
    }
    return bytes;
}

static bool pins_too_much(const struct object *pool)
{
    return pinned_by(pool) > MOST_PINNED * (double)pool->of[USE_DEMAND];
}

static void add_pool(struct plan *plan, const struct object *pool)
{
    for (size_t index = 0; index < pool->types.count && plan->own_count < PLAN_MAX_OWN; index++) {
        const struct object_type *used = &pool->types.items[index];
        uint64_t count = min_size(used->of[USE_UNRESERVED], PLAN_MAX_OWN_COUNT);
        struct tarn_type type;
        if (count != 0 && full_type_parse(slice_of(used->name), &type))
            add_line(plan, pool, count)->type = type;
    }
}

static bool add_object(struct plan *plan, const struct object *object)
{
    size_t before = plan->own_count;
    if ((object->flags & OBJECT_TAKES_RESERVES) == 0 || before == PLAN_MAX_OWN)
        return false;
    if (object->kind != OBJECT_POOL && object->of[USE_DEMAND] != 0)
        add_line(plan, object, align_up(object->of[USE_DEMAND], KIB));
    else if (object->kind == OBJECT_POOL && !pins_too_much(object))
        add_pool(plan, object);
    return plan->own_count != before;
}

struct library_reserves library_reserves_add(const struct objects *objects, struct plan *plan)
{
    struct library_reserves reserves = {0};
    for (size_t index = 0; index < objects->all.count; index++) {
        const struct object *object = objects->all.items[index];
        if (!add_object(plan, object)) {
            reserves.passed_over += use_misses(object->of) != 0;
            continue;
        }
        ++*(object->kind == OBJECT_POOL ? &reserves.pools : &reserves.workspaces);
        if (object->kind == OBJECT_POOL && pinned_by(object) < (double)SIZE_CEILING)
            reserves.pinned += excess((uint64_t)pinned_by(object), object->of[USE_DEMAND]);
        for (size_t figure = 0; figure < USE_DEMAND; figure++)
            reserves.of[figure] += object->of[figure];
    }
    return reserves;
}
