#include "output/json/parts.h"

json_t *number_if(bool is_known, uint64_t number)
{
    return is_known ? number_value(number) : json_null();
}

json_t *number_or_null(uint64_t number)
{
    return number_if(number != 0, number);
}

void set_numbers(json_t *object, const char *const *keys, const uint64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++)
        set_key(object, keys[index], number_value(numbers[index]));
}

void set_source(json_t *object, const char *file, unsigned line)
{
    set_key(object, "file", string_value(file));
    set_key(object, "line", number_or_null(line));
}

json_t *site_object(const struct site *site)
{
    if (site == NULL)
        return json_null();
    json_t *object = json_object();
    set_key(object, "name", string_value(site->named_after->name));
    set_source(object, site->named_after->file, site->named_after->line);
    set_key(object, "operator", string_value(site->operator_name));
    set_key(object, "scratch", json_boolean(site->is_scratch));
    set_key(object, "arena", string_value(site->arena));
    set_key(object, "weights", string_value(site->weights));
    set_key(object, "worker_of", string_value(site->worker_of));
    return object;
}
