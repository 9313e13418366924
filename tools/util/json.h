/* JSON values that cannot fail to be made, whatever bytes a name holds, and what parsing takes. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* About the most memory that jansson takes to parse this piece of a text. A hostile one can take a
 * hundred times its length, so a bound on that is not enough. */
uint64_t parsing_cost(const char *text, size_t length);

/* NULL gives null. */
json_t *string_value(const char *text);

json_t *number_value(uint64_t number);

/* Consumes the value. */
void set_key(json_t *object, const char *key, json_t *value);

/* Consumes the value. */
void print_value(json_t *value, FILE *out);
