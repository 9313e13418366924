/* Reads the values that people type, without allocating and whatever the locale. Spaces around a
 * value and letter case do not matter. On failure the result is left alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A piece of a longer text, not terminated. */
struct slice {
    const char *data;
    size_t length;
};

struct slice slice_of(const char *string);
struct slice slice_trim(struct slice text);

/* Removes and returns what comes before the first of the `separators`, and drops that one. */
struct slice slice_split(struct slice *text, const char *separators);

/* Compares with a lower-case word. */
bool slice_is(struct slice text, const char *word);

/* Bytes, or a number with K, M, G or T (also KB, KiB, ...), all powers of 1024. */
bool parse_size(struct slice text, uint64_t *bytes);
#define PARSE_SIZE_HINT "a size (examples: 4096, 64K, 256MiB)"

/* Seconds, with an optional fraction and "s". */
bool parse_seconds(struct slice text, uint64_t *nanoseconds);

/* Decimal digits alone. */
bool parse_count(struct slice text, uint64_t *count);

/* 1, yes, true or on; 0, no, false or off. */
bool parse_switch(struct slice text, bool *on);
