/* A temporary folder of files, such as a pretend /proc and /sys. One exists at a time. */
#pragma once

#include "unit.h"

extern char tree_root[64];

/* Returns the root. */
const char *tree_begin(void);

/* Writes a file, and makes its folders. */
__attribute__((format(printf, 2, 3))) void tree_put(const char *name, const char *format, ...);
void tree_end(void);
