/* Defines what events refer to by an id, once in each segment that uses it: stacks, types, domains
 * and the program's own pools. It also keeps the adapters' notes, which each segment repeats. The
 * recorder's lock guards it. */
#pragma once

#include "engine/type.h"
#include "stack/stack.h"

#define NOTE_MAX_DETAIL 240

/* These return an id: 0 for no stack, for plain bytes, and past the format's limits. The last is
 * for a DOMAIN, an OBJECT, a POOL_TYPE or a LABEL, whose fields fit in a byte but for the last of
 * four. */
uint32_t definitions_stack_id(const struct stack *stack);
uint32_t definitions_type_id(const struct tarn_type *type);
uint32_t definitions_name_id(struct record record, const char *name);

/* A stack's frames are at hand from definitions_stack_id until the lock is dropped. An allocation
 * that a later snapshot may have to define holds a copy, which the first of these tells. */
bool definitions_hold_stack(uint32_t id);
void definitions_release_stack(uint32_t id);
void definitions_end_section(void);

/* These append what the segment still lacks, and fail like file_append. Id 0 lacks nothing. */
bool definitions_write(uint64_t stack, uint64_t type, uint64_t domain);
bool definitions_write_name(uint64_t id);

/* The second appends the notes that have changed, or all of them. */
void definitions_set_note(const char *name, bool active, const char *detail);
bool definitions_write_notes(bool all);

/* A segment or a file begins, which has defined nothing. */
void definitions_reset(void);
