/* The account as JSON, whose keys docs/outputs.md lists. */
#include "output/json/parts.h"

static json_t *owner_object(const struct owner *owner)
{
    json_t *object = json_object();
    set_key(object, "kind", string_value(OWNER_KIND_KEYS[owner->kind]));
    set_key(object, "name", string_value(owner->name));
    set_key(object, "group", string_value(owner->group));
    set_key(object, "bytes", number_value(owner->peak.bytes));
    set_key(object, "estimated", json_boolean(owner->peak.error != 0));
    set_key(object, "error_bytes", number_value(owner->peak.error));
    set_key(object, "requested_bytes", number_or_null(owner->peak.requested));
    set_key(object, "growth_bytes", number_value(owner->growth));
    set_key(object, "type", string_value(owner->type != NULL ? owner->type->name : NULL));
    set_key(object, "site", site_object(owner->site));
    return object;
}

static json_t *point_object(const struct account_point *point)
{
    json_t *object = json_object();
    set_key(object, "time_ns", number_value(point->time));
    set_key(object, "total_bytes", number_value(point->total));
    set_key(object, "unexplained_bytes", number_value(point->unexplained));
    set_key(object, "process_count", number_value(point->process_count));
    json_t *kinds = json_object();
    set_numbers(kinds, OWNER_KIND_KEYS, point->kinds, OWNER_KIND_COUNT);
    set_key(object, "kinds", kinds);
    return object;
}

static json_t *processes_value(const struct reading *reading)
{
    json_t *list = json_array();
    for (size_t index = 0; reading != NULL && index < reading->processes.count; index++) {
        const struct process_reading *process = &reading->processes.items[index];
        if (process->is_reader)
            continue;
        json_t *object = json_object();
        set_key(object, "pid", number_value(process->pid));
        set_key(object, "name", string_value(process->name));
        set_key(object, "pss_bytes", number_value(process->bytes));
        json_array_append_new(list, object);
    }
    return list;
}

json_t *account_value(const struct account *account)
{
    static const struct account_point NONE;
    const struct account_point *points = account->points.items;
    const struct account_point *peak = points != NULL ? &points[account->peak] : &NONE;
    json_t *object = point_object(peak);
    set_key(object, "scope", string_value(ACCOUNT_SCOPE_KEYS[account->scope]));
    set_key(object, "limit_bytes", number_or_null(account->limit));
    set_key(object, "sharing_saved_bytes", number_value(account_most_saved(account)));
    set_key(object, "growth_ns",
            number_value(points != NULL
                             ? points[account->end].time - points[account->growth_from].time
                             : 0));
    set_key(object, "processes", processes_value(peak->reading));

    json_t *owners = json_array();
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->peak.bytes != 0 || owner->growth != 0 || owner->peak.requested >= MIB)
            json_array_append_new(owners, owner_object(owner));
    }
    set_key(object, "owners", owners);
    json_t *timeline = json_array();
    for (size_t index = 0; points != NULL && index < account->points.count; index++)
        json_array_append_new(timeline, point_object(&points[index]));
    set_key(object, "timeline", timeline);
    json_t *history = json_array();
    for (size_t index = 0; index < account->history.count; index++)
        json_array_append_new(history, point_object(&account->history.items[index]));
    set_key(object, "history", history);
    return object;
}
