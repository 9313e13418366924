/* Looks up all the locations of one module in its file, with one pass over its symbols and one
 * over its compilation units. */
#pragma once

#include "analysis/sites.h"

/* The locations are sorted by address. Those that the file says nothing of get no frame.
 * Returns NULL, or why the file cannot be used. */
const char *module_look_up(const struct module *module, struct location **locations, size_t count,
                           struct intern *strings);
