/* Splits CSV text into rows and fields, as RFC 4180 does, and forgives what people add: any
 * kind of line end, and spaces around a field or its quotes. */
#pragma once

#include "base/parse.h"
#include "util/memory.h"

struct field {
    struct slice text; /* trimmed, and without the outer quotes */
    bool quoted;       /* so the quotes in it are still doubled */
};

struct csv_rows {
    struct slice rest;
    char separator;
    size_t next_line;

    /* The row last read. Free `fields.items`. */
    size_t line; /* where it starts */
    ARRAY(struct field) fields;
};

/* Reads the next row. Returns what is wrong with its quotes, or NULL. */
const char *csv_rows_next(struct csv_rows *csv);

/* Passes over one line, whatever quotes it holds. */
void csv_rows_skip_line(struct csv_rows *csv);

/* The number of the row's fields, less the empty ones at its end. */
size_t csv_rows_filled(const struct csv_rows *csv);
