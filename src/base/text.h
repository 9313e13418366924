/* Builds a line of text in the caller's buffer. It never allocates, so the interposer and signal
 * handlers can use it. What does not fit is cut off; the text always ends in a NUL. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *data;
    size_t capacity;
    size_t length;
    bool cut;
};

#define TEXT_OVER(array) text_over(array, sizeof(array))
struct text text_over(char *data, size_t capacity);

/* Appends like printf, but knows only %s, %.*s, %c, %d, %u, %x, %p and %%, with l or z. */
__attribute__((format(printf, 2, 3))) void text_add(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_add_list(struct text *text, const char *format,
                                                         va_list arguments);

/* Appends what someone typed, in quotes and sanitised: on one line, and cut if it is long. */
#define QUOTE_MAX_SIZE 64
void text_add_quoted(struct text *text, const char *bytes, size_t count);

/* A size for people to read, rounded to three figures: "512 B", "1.50 MiB", "217 MiB". */
struct size_text {
    char text[16];
};
struct size_text size_text(uint64_t bytes);

/* Appends a size that parse_size reads back exactly: "4097", "64K", "256M". */
void text_add_exact_size(struct text *text, uint64_t bytes);
