#include "base/parse.h"

#include <string.h>

#include "base/arith.h"

struct slice slice_of(const char *string)
{
    return (struct slice){string, strlen(string)};
}

static bool is_one_of(char letter, const char *letters)
{
    return letter != '\0' && strchr(letters, letter) != NULL;
}

static void drop(struct slice *text, size_t count)
{
    text->data += count;
    text->length -= count;
}

struct slice slice_trim(struct slice text)
{
    static const char spaces[] = " \t\r\n";
    while (text.length != 0 && is_one_of(text.data[0], spaces))
        drop(&text, 1);
    while (text.length != 0 && is_one_of(text.data[text.length - 1], spaces))
        text.length--;
    return text;
}

struct slice slice_split(struct slice *text, const char *separators)
{
    struct slice head = {text->data, 0};
    while (head.length < text->length && !is_one_of(head.data[head.length], separators))
        head.length++;
    drop(text, min_size(head.length + 1, text->length));
    return head;
}

bool slice_is(struct slice text, const char *word)
{
    if (text.length != strlen(word))
        return false;
    for (size_t at = 0; at < text.length; at++) {
        char letter = text.data[at];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[at])
            return false;
    }
    return true;
}

/* A number that is whole + fraction / denominator. */
struct decimal {
    uint64_t whole;
    uint64_t fraction;
    uint64_t denominator;
};

static bool starts_with_digit(struct slice text)
{
    return text.length != 0 && text.data[0] >= '0' && text.data[0] <= '9';
}

/* Takes the number off the front and leaves its unit. */
static bool take_decimal(struct slice *text, struct decimal *number)
{
    *text = slice_trim(*text);
    *number = (struct decimal){.denominator = 1};
    bool has_digits = false;
    for (; starts_with_digit(*text); drop(text, 1), has_digits = true) {
        if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
            __builtin_add_overflow(number->whole, text->data[0] - '0', &number->whole))
            return false;
    }
    if (text->length != 0 && text->data[0] == '.') {
        drop(text, 1);
        for (has_digits = false; starts_with_digit(*text); drop(text, 1), has_digits = true) {
            if (number->denominator < 1000000) {
                number->fraction = number->fraction * 10 + (uint64_t)(text->data[0] - '0');
                number->denominator *= 10;
            }
        }
    }
    *text = slice_trim(*text);
    return has_digits;
}

static bool scale(struct decimal number, uint64_t unit, uint64_t *result)
{
    if (number.whole >= SIZE_CEILING / unit)
        return false;
    *result = number.whole * unit + number.fraction * unit / number.denominator;
    return true;
}

bool parse_size(struct slice text, uint64_t *bytes)
{
    static const char *const units[][3] = {
        {"", "b", "bytes"}, {"k", "kb", "kib"}, {"m", "mb", "mib"},
        {"g", "gb", "gib"}, {"t", "tb", "tib"},
    };
    struct decimal number;
    if (!take_decimal(&text, &number))
        return false;
    /* "1.000" may be meant as a thousand, so plain bytes take no fraction. */
    for (size_t power = number.denominator > 1; power < COUNT_OF(units); power++) {
        for (size_t form = 0; form < COUNT_OF(units[power]); form++) {
            if (slice_is(text, units[power][form]))
                return scale(number, UINT64_C(1) << (10 * power), bytes);
        }
    }
    return false;
}

bool parse_seconds(struct slice text, uint64_t *nanoseconds)
{
    struct decimal number;
    return take_decimal(&text, &number) && (text.length == 0 || slice_is(text, "s")) &&
           scale(number, NS_PER_SECOND, nanoseconds);
}

bool parse_count(struct slice text, uint64_t *count)
{
    struct decimal number;
    if (!take_decimal(&text, &number) || text.length != 0 || number.denominator != 1)
        return false;
    *count = number.whole;
    return true;
}

bool parse_switch(struct slice text, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (slice_is(slice_trim(text), words[index])) {
            *on = index % 2 == 1;
            return true;
        }
    }
    return false;
}
