#include "model/objects.h"

#include <stdlib.h>
#include <string.h>

#include "format/names.h"

void objects_define(struct objects *objects, const struct event *event)
{
    const struct record *record = &event->record;
    struct {
        uint64_t kind, flags;
        char name[OBJECT_MAX_NAME + 1];
    } key = {record->object.kind, record->object.flags, ""};
    object_name_set(key.name, event->names[0]);
    uint32_t number = intern_add(&objects->keys, &key, sizeof key);
    if (number == objects->all.count) {
        struct object *object = must_alloc(1, sizeof *object);
        object->kind = (enum object_kind)key.kind;
        object->flags = key.flags;
        memcpy(object->name, key.name, sizeof key.name);
        *ARRAY_PUSH(objects->all) = object;
    }
    *ARRAY_AT(objects->by_id, record->object.id) = objects->all.items[number];
}

void objects_define_type(struct objects *objects, const struct event *event)
{
    uint64_t id = event->record.pool_type.id;
    struct slice name = event->names[0];
    uint32_t number =
        intern_add(&objects->type_names, name.data, min_size(name.length, FULL_TYPE_MAX_SIZE));
    *ARRAY_AT(objects->types_by_id, id) = intern_key(&objects->type_names, number, NULL);
}

static void add_use(uint64_t *of, const struct record *record)
{
    uint64_t action = record->use.action;
    bool is_met = action == ACTION_HIT || action == ACTION_INLINE || action == ACTION_ALLOCATE;
    const uint64_t one[USE_FIGURE_COUNT] = {
        [USE_GETS] = is_met || action == ACTION_REFUSE,
        [USE_HITS] = action == ACTION_HIT,
        [USE_INLINE] = action == ACTION_INLINE,
        [USE_REFUSALS] = action == ACTION_REFUSE,
        [USE_RECLAIMS] = action == ACTION_RECLAIM,
        [USE_REQUESTED_BYTES] = is_met ? record->use.size : 0,
        [USE_GROWTHS] = record->use.growths,
        [USE_SPILLS] = record->use.spills,
        [USE_SPILLED_BYTES] = record->use.spilled,
        [USE_DEMAND] = record->use.demand,
        [USE_CAPACITY] = record->use.capacity,
        [USE_LENT] = record->use.lent,
        [USE_UNRESERVED] = excess(record->use.lent, record->use.reserved),
    };
    for (size_t figure = 0; figure < USE_FIGURE_COUNT; figure++)
        of[figure] =
            figure < USE_DEMAND ? of[figure] + one[figure] : max_size(of[figure], one[figure]);
}

void objects_use(struct objects *objects, const struct record *record, const struct site *site)
{
    struct object *object = objects->by_id.items[record->use.object];
    uint64_t action = record->use.action;
    object->created += action == ACTION_CREATE;
    object->destroyed += action == ACTION_DESTROY;
    object->cycles += action == ACTION_ENTER;
    add_use(object->of, record);

    if (record->use.type != 0) {
        const char *name = objects->types_by_id.items[record->use.type];
        size_t number = intern_add(&object->type_keys, &name, sizeof name);
        struct object_type *type = ARRAY_AT(object->types, number);
        type->name = name;
        type->size = record->use.size;
        add_use(type->of, record);
    }
    bool moves_buffers = action >= ACTION_HIT && action <= ACTION_RECLAIM;
    if (moves_buffers || (record->use.growths | record->use.spills) != 0) {
        size_t number = intern_add(&object->site_keys, &site->number, sizeof site->number);
        ARRAY_AT(object->sites, number)->site = site;
        add_use(object->sites.items[number].of, record);
    }
}

static int by_need(const uint64_t *a, const uint64_t *b)
{
    int order = larger_first(use_misses(a), use_misses(b));
    return order != 0 ? order : larger_first(a[USE_REQUESTED_BYTES], b[USE_REQUESTED_BYTES]);
}

static int objects_by_need(const void *a, const void *b)
{
    const struct object *first = *(struct object *const *)a;
    const struct object *second = *(struct object *const *)b;
    int order = by_need(first->of, second->of);
    return order != 0 ? order : strcmp(first->name, second->name);
}

static int types_by_need(const void *a, const void *b)
{
    const struct object_type *first = a;
    const struct object_type *second = b;
    int order = by_need(first->of, second->of);
    return order != 0 ? order : strcmp(first->name, second->name);
}

static int sites_by_need(const void *a, const void *b)
{
    const struct object_site *first = a;
    const struct object_site *second = b;
    int order = by_need(first->of, second->of);
    return order != 0 ? order : larger_first(second->site->number, first->site->number);
}

void objects_rank(struct objects *objects)
{
    ARRAY_SORT(objects->all, objects_by_need);
    for (size_t index = 0; index < objects->all.count; index++) {
        ARRAY_SORT(objects->all.items[index]->types, types_by_need);
        ARRAY_SORT(objects->all.items[index]->sites, sites_by_need);
    }
}

void objects_free(struct objects *objects)
{
    for (size_t index = 0; index < objects->all.count; index++) {
        struct object *object = objects->all.items[index];
        free(object->types.items);
        free(object->sites.items);
        intern_clear(&object->type_keys);
        intern_clear(&object->site_keys);
        free(object);
    }
    free(objects->all.items);
    free(objects->by_id.items);
    free(objects->types_by_id.items);
    intern_clear(&objects->keys);
    intern_clear(&objects->type_names);
}
