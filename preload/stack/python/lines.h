/* Decodes a code object's line table. PyCode_Addr2Line would do, but it locks the object in some
 * builds, and trusts the table. */
#pragma once

#include "base/parse.h"

/* The line of the instruction with this index, or the last line before it if it has none. */
uint32_t lines_find(unsigned minor, struct slice table, int32_t first_line, size_t instruction);
