/* The pieces of a report for the terminal: counts, times, and names cut to a column. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define LINE_WIDTH 100

struct cell {
    char text[32];
};

/* "1,234,567"; from a hundred million on, "123 M". */
struct cell count_cell(uint64_t count);

/* "850 ns", "1.20 ms", "42.0 s", "6.50 h", "7.00 days". */
struct cell time_cell(uint64_t nanoseconds);

/* "37%", or "<1%". */
struct cell share_cell(uint64_t part, uint64_t whole);

static inline const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

/* Prints a line of any bytes, escaped, losing its middle if it is wider than `width`. */
__attribute__((format(printf, 3, 4))) void print_fitted(FILE *out, size_t width, const char *format,
                                                        ...);
