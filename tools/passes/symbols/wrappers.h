/* Knows the functions that only pass on a request for memory, and so make poor names for a site. */
#pragma once

#include "model/sites.h"

/* The frame has its names. `module` may be NULL. */
bool is_wrapper(const struct frame *frame, const struct module *module);

/* Marks the program's own wrappers too: those that have a wrapper's kind of name and are called
 * from several functions. */
void wrappers_infer(struct sites *sites);
