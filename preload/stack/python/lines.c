#include "stack/python/lines.h"

#define NO_LINE (-128)
#define ENTRY_START 0x80
#define MORE_DIGITS 0x40

enum entry_form {
    FORM_SAME_LINE = 10,
    FORM_TWO_LINES_ON = 12,
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14
};

/* 3.10: pairs of the bytes of bytecode that an entry covers, and its step in lines. */
static int64_t advance_by_pairs(const uint8_t *at, const uint8_t *end, size_t instruction)
{
    int64_t lines = 0;
    for (size_t covered = 0; end - at >= 2 && covered <= instruction * 2; at += 2) {
        covered += at[0];
        lines += (int8_t)at[1] != NO_LINE ? (int8_t)at[1] : 0;
    }
    return lines;
}

/* Digits of six bits, the lowest first; the number's lowest bit is its sign. */
static int64_t read_signed(const uint8_t *at, const uint8_t *end)
{
    uint64_t value = 0;
    bool more = true;
    for (unsigned shift = 0; more && at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & (MORE_DIGITS - 1)) << shift;
        more = (*at++ & MORE_DIGITS) != 0;
    }
    return (value & 1) != 0 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only an entry's first byte has the top bit. It holds the form and the length. */
static int64_t advance_by_locations(const uint8_t *at, const uint8_t *end, size_t instruction)
{
    int64_t lines = 0;
    for (size_t covered = 0; at < end && covered <= instruction; at++) {
        if ((*at & ENTRY_START) == 0)
            continue;
        int form = *at >> 3 & 0xf;
        covered += (*at & 7U) + 1;
        if (form >= FORM_SAME_LINE && form <= FORM_TWO_LINES_ON)
            lines += form - FORM_SAME_LINE;
        else if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            lines += read_signed(at + 1, end);
    }
    return lines;
}

uint32_t lines_find(unsigned minor, struct slice table, int32_t first_line, size_t instruction)
{
    const uint8_t *start = (const uint8_t *)table.data;
    const uint8_t *end = start + table.length;
    int64_t line = first_line + (minor == 10 ? advance_by_pairs(start, end, instruction)
                                             : advance_by_locations(start, end, instruction));
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
