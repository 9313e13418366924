/* The anonymous mappings that the program makes, as allocations of a domain of their own. Unlike a
 * block, a mapping can end in part: what is left of it keeps its stack. These are as
 * the functions of trace/trace.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Once the recorder has started. */
void mappings_start(void);

/* After a mapping was made, of any kind, since it may have replaced others. */
void mappings_add(const void *data, size_t size, bool is_anonymous, bool with_stack);

/* Before pages are unmapped or moved. Returns whether any of them was in a known mapping. */
bool mappings_remove(const void *data, size_t size);
