/* Turns a place in a code object into a source. Places are cached by the object's serial number or
 * else by what it says, never by its address alone, which another may take once it is freed. */
#pragma once

#include "stack/python/layout.h"

bool code_is_code(const struct layout *layout, uintptr_t object);

/* The source's id, or 0 if the object does not read as code. */
uint32_t code_source(const struct layout *layout, uintptr_t code, size_t instruction);

bool code_is_named(const struct layout *layout, uintptr_t code, const char *name);

/* Whether the path of its file has this part. */
bool code_is_from(const struct layout *layout, uintptr_t code, const char *part);
