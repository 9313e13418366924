/* Splits CSV text into records and fields, as RFC 4180 does, and forgives what people add: any
 * kind of line end, and spaces around a field or its quotes. */
#pragma once

#include "base/parse.h"
#include "util/memory.h"

struct field {
    struct slice text; /* trimmed, and without the outer quotes */
    bool quoted;       /* so the quotes in it are still doubled */
};

struct records {
    struct slice rest;
    char separator;
    size_t next_line;

    /* The record last read. Free `fields.items`. */
    size_t line; /* where it starts */
    ARRAY(struct field) fields;
};

/* Reads the next record. Returns what is wrong with its quotes, or NULL. */
const char *records_next(struct records *records);

/* Passes over one line, whatever quotes it holds. */
void records_skip_line(struct records *records);

/* The number of the record's fields, less the empty ones at its end. */
size_t records_filled(const struct records *records);
