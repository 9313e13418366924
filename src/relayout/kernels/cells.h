/* The kernel that takes any plane, a cell at a time, in plain C. */
#pragma once

#include "relayout/kernels/set.h"

void move_cells(const struct plane *plane, char *to, const char *from);
