/* Looks up all the locations of one module in its file, with one pass over its symbols and one
 * over its compilation units. */
#pragma once

#include "passes/symbols/search.h"

/* The locations are sorted by address. Those that the file says nothing of get one empty frame.
 * Returns NULL, or why the file cannot be used. */
const char *module_look_up(const struct module *module, const struct search *search,
                           struct location **locations, size_t count, struct intern *strings);
