#include "util/escape.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/memory.h"

#define ESCAPE_SIZE (sizeof "\\xNN" - 1)

/* Returns the length of the character at `text`, or 0 if it is not well-formed UTF-8. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t index = 1; index < length; index++) {
        if (!is_utf8_continuation(text[index]))
            return 0;
        *code = *code << 6 | ((uint8_t)text[index] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= LEAST[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

static bool is_control(uint32_t code)
{
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || reorders;
}

static char *escape(const char *text, bool controls)
{
    char *copy = must_alloc(strlen(text) + 1, ESCAPE_SIZE);
    char *out = copy;
    while (*text != '\0') {
        uint32_t code;
        size_t length = decode(text, &code);
        if (length == 0 || (controls && is_control(code)))
            out += snprintf(out, ESCAPE_SIZE + 1, "\\x%02x", (uint8_t)*text++);
        else
            while (length-- != 0)
                *out++ = *text++;
    }
    return copy;
}

char *escape_invalid(const char *text)
{
    return escape(text, false);
}

char *escape_for_terminal(const char *text)
{
    return escape(text, true);
}
