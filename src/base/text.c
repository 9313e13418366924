#include "base/text.h"

#include <string.h>

#include "base/arith.h"

struct text text_over(char *data, size_t capacity)
{
    data[0] = '\0';
    return (struct text){.data = data, .capacity = capacity};
}

static void add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t taken = min_size(count, text->capacity - 1 - text->length);
    memcpy(text->data + text->length, bytes, taken);
    text->length += taken;
    text->data[text->length] = '\0';
    text->cut |= taken < count;
}

static void add_number(struct text *text, uint64_t value, unsigned base)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value != 0);
    add_bytes(text, digits + start, sizeof digits - start);
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    for (const char *at = format; *at != '\0'; at++) {
        if (*at != '%' || *++at == '%') {
            add_bytes(text, at, 1);
            continue;
        }
        size_t most = SIZE_CEILING;
        if (at[0] == '.' && at[1] == '*') {
            most = (size_t)va_arg(arguments, int);
            at += 2;
        }
        bool wide = *at == 'l' || *at == 'z';
        at += wide;
        if (*at == 's') {
            const char *string = va_arg(arguments, const char *);
            add_bytes(text, string, strnlen(string, most));
        } else if (*at == 'c') {
            char letter = (char)va_arg(arguments, int);
            add_bytes(text, &letter, 1);
        } else if (*at == 'p') {
            add_bytes(text, "0x", 2);
            add_number(text, (uintptr_t)va_arg(arguments, void *), 16);
        } else if (*at == 'd') {
            long value = wide ? va_arg(arguments, long) : (long)va_arg(arguments, int);
            add_bytes(text, "-", value < 0);
            add_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
        } else {
            uint64_t value =
                wide ? va_arg(arguments, unsigned long) : (uint64_t)va_arg(arguments, unsigned);
            add_number(text, value, *at == 'x' ? 16 : 10);
        }
    }
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_add_quoted(struct text *text, const char *bytes, size_t count)
{
    size_t shown = min_size(count, QUOTE_MAX_SIZE);
    while (shown != 0 && shown < count && (bytes[shown] & 0xc0) == 0x80)
        shown--; /* not inside a UTF-8 letter */
    text_add(text, "\"");
    for (size_t at = 0; at < shown; at++)
        add_bytes(text, (unsigned char)bytes[at] < ' ' || bytes[at] == '\177' ? "?" : bytes + at,
                  1);
    text_add(text, "%s\"", shown < count ? "..." : "");
}

static const char UNIT_LETTERS[] = "KMGTPE";

struct size_text size_text(uint64_t bytes)
{
    struct size_text result;
    struct text text = TEXT_OVER(result.text);
    if (bytes < KIB) {
        text_add(&text, "%lu B", bytes);
        return result;
    }
    size_t unit = 0;
    for (; bytes >= MIB - KIB / 2; unit++) /* what would round to 1024 takes the next unit */
        bytes /= KIB;
    uint64_t hundredths = (bytes * 100 + KIB / 2) / KIB;
    uint64_t tenths = (bytes * 10 + KIB / 2) / KIB;
    if (hundredths < 1000)
        text_add(&text, "%lu.%lu%lu", hundredths / 100, hundredths / 10 % 10, hundredths % 10);
    else if (tenths < 1000)
        text_add(&text, "%lu.%lu", tenths / 10, tenths % 10);
    else
        text_add(&text, "%lu", (bytes + KIB / 2) / KIB);
    text_add(&text, " %ciB", UNIT_LETTERS[unit]);
    return result;
}

void text_add_exact_size(struct text *text, uint64_t bytes)
{
    size_t units = 0;
    for (; units < 4 && bytes != 0 && bytes % KIB == 0; units++)
        bytes /= KIB;
    text_add(text, "%lu", bytes);
    if (units != 0)
        text_add(text, "%c", UNIT_LETTERS[units - 1]);
}
