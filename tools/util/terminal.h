/* Colour and progress, both only where a person is watching. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum colour {
    COLOUR_PLAIN = 0,
    COLOUR_BOLD = 1,
    COLOUR_RED = 31,
    COLOUR_GREEN = 32
};

/* Does nothing unless `out` is a terminal and NO_COLOR is unset or empty. */
void set_colour(FILE *out, enum colour colour);

/* Keeps a line such as "reading 40%" on a terminal's stderr, once the work has taken a while. */
void progress_show(const char *work, uint64_t done, uint64_t total);
void progress_clear(void);
