/* JSON values that cannot fail to be made, whatever bytes a name holds. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* NULL gives null. */
json_t *string_value(const char *text);

json_t *number_value(uint64_t number);

/* Consumes the value. */
void set_key(json_t *object, const char *key, json_t *value);

/* Consumes the value. */
void print_value(json_t *value, FILE *out);
