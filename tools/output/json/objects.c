/* The report's `pools` and `workspaces`. */
#include "output/json/parts.h"

enum {
    OF_POOL = 1,
    OF_TYPE = 2,
    OF_POOL_SITE = 4,
    OF_WORKSPACE = 8,
    OF_WORKSPACE_SITE = 16,
    OF_POOLS = OF_POOL | OF_TYPE | OF_POOL_SITE,
    OF_WORKSPACES = OF_WORKSPACE | OF_WORKSPACE_SITE
};

static json_t *with_figures(json_t *value, const uint64_t *of, unsigned place)
{
    static const struct {
        const char *key;
        enum use_figure figure;
        unsigned places;
    } KEYS[] = {
        {"gets", USE_GETS, OF_POOLS | OF_WORKSPACES},
        {"hits", USE_HITS, OF_POOLS},
        {"inline_allocations", USE_INLINE, OF_POOLS},
        {"refusals", USE_REFUSALS, OF_POOLS | OF_WORKSPACES},
        {"reclaims", USE_RECLAIMS, OF_POOLS | OF_WORKSPACES},
        {"requested_bytes", USE_REQUESTED_BYTES, OF_POOLS | OF_WORKSPACES},
        {"most_lent", USE_LENT, OF_TYPE},
        {"peak_lent_bytes", USE_DEMAND, OF_POOL},
        {"capacity_bytes", USE_CAPACITY, OF_WORKSPACE},
        {"peak_demand_bytes", USE_DEMAND, OF_WORKSPACE},
        {"growths", USE_GROWTHS, OF_WORKSPACES},
        {"spills", USE_SPILLS, OF_WORKSPACES},
        {"spilled_bytes", USE_SPILLED_BYTES, OF_WORKSPACES},
    };
    for (size_t index = 0; index < COUNT_OF(KEYS); index++)
        if ((KEYS[index].places & place) != 0)
            set_key(value, KEYS[index].key, number_value(of[KEYS[index].figure]));
    return value;
}

static json_t *types_value(const struct object *pool)
{
    json_t *list = json_array();
    for (size_t index = 0; index < pool->types.count; index++) {
        const struct object_type *type = &pool->types.items[index];
        json_t *value = json_object();
        set_key(value, "name", string_value(type->name));
        set_key(value, "size", number_value(type->size));
        json_array_append_new(list, with_figures(value, type->of, OF_TYPE));
    }
    return list;
}

static json_t *object_value(const struct object *object)
{
    bool is_pool = object->kind == OBJECT_POOL;
    json_t *value = json_object();
    set_key(value, "name", string_value(object->name));
    set_key(value, "created", number_value(object->created));
    set_key(value, "destroyed", number_value(object->destroyed));
    set_key(value, "takes_reserves", json_boolean(object->flags & OBJECT_TAKES_RESERVES));
    with_figures(value, object->of, is_pool ? OF_POOL : OF_WORKSPACE);
    if (is_pool) {
        set_key(value, "types", types_value(object));
    } else {
        set_key(value, "use", string_value(object->kind == OBJECT_SCOPED ? "scoped" : "reusing"));
        set_key(value, "cycles", number_value(object->cycles));
    }
    json_t *sites = json_array();
    for (size_t index = 0; index < object->sites.count; index++) {
        const struct object_site *site = &object->sites.items[index];
        json_array_append_new(sites, with_figures(site_object(site->site), site->of,
                                                  is_pool ? OF_POOL_SITE : OF_WORKSPACE_SITE));
    }
    set_key(value, "sites", sites);
    return value;
}

json_t *objects_value(const struct objects *objects, bool pools)
{
    json_t *list = json_array();
    for (size_t index = 0; index < objects->all.count; index++)
        if ((objects->all.items[index]->kind == OBJECT_POOL) == pools)
            json_array_append_new(list, object_value(objects->all.items[index]));
    return list;
}
