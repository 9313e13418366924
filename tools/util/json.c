#include "util/json.h"

#include <stdlib.h>

#include "base/arith.h"
#include "util/escape.h"
#include "util/memory.h"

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
