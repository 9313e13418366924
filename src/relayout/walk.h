/* The relayout of last resort, for sides that share no shape: two cursors that advance together. */
#pragma once

#include "relayout/axes.h"

/* Copies `count` elements, starting with number `first`. */
void walk(const struct side *to_side, char *to, const struct side *from_side, const char *from,
          size_t element, size_t first, size_t count);
