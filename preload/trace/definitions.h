/* Defines stacks, with their modules and sources, and types, once in each segment that uses them.
 * It also interns the types. The heap's lock guards it. */
#pragma once

#include "engine/type.h"
#include "format/link.h"
#include "stack/stack.h"

/* These return an id: 0 for no stack, for plain bytes, and past the format's limits. */
uint32_t definitions_stack_id(const struct stack *stack);
uint32_t definitions_intern_type(const struct tarn_type *type);

/* These append what the segment still lacks, and fail like file_append. Id 0 lacks nothing. */
bool definitions_write_stack(uint32_t id);
bool definitions_write_type(uint32_t id);

/* These intern an object or a pool's type, and append it if the segment lacks it. They fail like
 * file_append. The id is 0 for no type, and past the format's limit. */
bool definitions_write_object(const struct link_object *object, uint64_t *id);
bool definitions_write_pool_type(const char *type, uint64_t *id);

/* A segment or a file begins, which has defined nothing. */
void definitions_reset(void);
