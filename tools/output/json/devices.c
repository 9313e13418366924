/* The accounts of the GPUs as JSON, whose keys docs/outputs.md lists. */
#include "output/json/parts.h"

static json_t *with_levels(json_t *object, struct device_levels levels)
{
    set_key(object, "allocated_bytes", number_value(levels.allocated));
    set_key(object, "reserved_bytes", number_value(levels.reserved));
    set_key(object, "cuda_malloc_bytes", number_value(levels.direct));
    return object;
}

static json_t *owners_value(const struct device_owners *owners)
{
    json_t *list = json_array();
    for (size_t index = 0; index < owners->all.count; index++) {
        const struct device_owner *owner = &owners->all.items[index];
        json_t *object = json_object();
        set_key(object, "kind", string_value(DEVICE_OWNER_KEYS[owner->kind]));
        set_key(object, "name", string_value(owner->name));
        set_key(object, "bytes", number_value(owner->bytes));
        set_key(object, "type", string_value(owner->type != NULL ? owner->type->name : NULL));
        set_key(object, "site", site_object(owner->site));
        json_array_append_new(list, object);
    }
    return list;
}

static void set_recorded(json_t *object, const struct device_use *use)
{
    set_key(object, "peak_time_ns", number_value(use->peak_time));
    set_key(object, "end", with_levels(json_object(), use->at_end));
    set_key(object, "requested_bytes", number_value(use->requested_bytes));
    set_key(object, "typed_bytes", number_value(use->typed_bytes));
    set_key(object, "retries", number_value(use->retries));
    set_key(object, "expandable_reserved_bytes",
            number_if(use->forecast == FORECAST_MADE, use->expandable_reserved));
}

json_t *devices_value(const struct model *model)
{
    json_t *list = json_array();
    for (size_t index = 0; index < model->devices.all.count; index++) {
        const struct device_account *account = &model->devices.all.items[index];
        json_t *object = json_object();
        set_key(object, "pid", number_or_null(account->pid));
        set_key(object, "device", number_if(account->pid != 0, account->device.number));
        set_key(object, "bus", string_value(account->device.bus.text));
        set_key(object, "capacity_bytes", number_or_null(account->capacity));
        set_key(object, "total_bytes", number_value(account->owners.total));
        set_key(object, "unseen_bytes", number_if(account->has_driver, account->unseen));
        with_levels(object, account->device.levels);
        set_key(object, "failures", number_value(account->device.failures));
        if (!model->is_live && account->use != NULL)
            set_recorded(object, account->use);
        set_key(object, "owners", owners_value(&account->owners));
        json_array_append_new(list, object);
    }
    return list;
}
