/* How plans and recordings spell the program's own pools and workspaces, and their types. A pool
 * tells types apart by every property, so these have more to them than a kind and dims. It never
 * allocates. */
#pragma once

#include "engine/type.h"
#include "format/recording.h"

/* Starts the names that tarn gives to objects that have none. */
#define UNNAMED_SIGN '@'

#define FULL_TYPE_MAX_SIZE 400

/* Writes the first OBJECT_MAX_NAME bytes as one word of a plan, and a NUL: in lower case, and with
 * "_" for all but letters, digits and ".-/@". */
void object_name_set(char *name, struct slice given);

/* Appends "f32[8,3]", and what sets the type apart: "strides[1,8]", "align 128" and so on. */
void full_type_format(const struct tarn_type *type, struct text *text);

/* Reads that back. It refuses a type that no pool could hold. */
bool full_type_parse(struct slice text, struct tarn_type *type);
