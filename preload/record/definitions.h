/* Defines stacks, with their modules and sources, and types, once in each segment that uses them.
 * It also interns the types. The heap's lock guards it. */
#pragma once

#include "engine/type.h"
#include "unwind/stack.h"

/* These return an id: 0 for no stack, for plain bytes, and past the format's limits. */
uint32_t definitions_stack_id(const struct stack *stack);
uint32_t definitions_intern_type(const struct tarn_type *type);

/* These append what the segment still lacks, and fail like file_append. Id 0 lacks nothing. */
bool definitions_write_stack(uint32_t id);
bool definitions_write_type(uint32_t id);

/* A segment or a file begins, which has defined nothing. */
void definitions_reset(void);
