#include "util/json.h"

#include <stdlib.h>

#include "base/arith.h"
#include "util/escape.h"
#include "util/memory.h"

uint64_t parsing_cost(const char *text, size_t length)
{
    /* An object, an array, an item, a key, and half a string. */
    static const uint8_t COSTS[UINT8_MAX + 1] = {
        ['{'] = 240, ['['] = 160, [','] = 48, [':'] = 80, ['"'] = 24};
    uint64_t cost = length;
    for (size_t at = 0; at < length; at++)
        cost += COSTS[(uint8_t)text[at]];
    return cost;
}

json_t *string_value(const char *text)
{
    if (text == NULL)
        return json_null();
    char *valid = escape_invalid(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

json_t *number_value(uint64_t number)
{
    return json_integer((json_int_t)min_size(number, INT64_MAX));
}

void set_key(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        out_of_memory();
}

void print_value(json_t *value, FILE *out)
{
    if (json_dumpf(value, out, JSON_INDENT(1)) != 0 && ferror(out) == 0)
        out_of_memory();
    fputc('\n', out);
    json_decref(value);
}
