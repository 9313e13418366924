/* Makes names that come from a program, which may hold any bytes, safe to show. */
#pragma once

#include <stdbool.h>

/* Returns a copy that is valid UTF-8, with each stray byte written as \xNN. */
char *escape_invalid(const char *text);

/* Likewise, and so are the characters that steer a terminal or reorder a line. */
char *escape_for_terminal(const char *text);

static inline bool is_utf8_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}
