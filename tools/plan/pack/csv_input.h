/* The CSV of tarn pack: a row per buffer, under headings that name the columns in any order. */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "plan/pack/csv_rows.h"
#include "tarn.h"

struct input_row {
    struct field id; /* points into the text that was read */
    uint64_t pid;
    size_t line;
    tarn_pack_buffer buffer;
    size_t offset;
};

/* Starts zeroed. Free `rows.items`. */
struct csv_input {
    ARRAY(struct input_row) rows;
    bool has_ids;
    bool has_pids; /* each process has addresses of its own */
    bool has_alignments;
};

/* On failure `error` gets one line that starts with the name and the line's number. */
bool csv_input_read(struct csv_input *input, struct slice text, const char *name,
                    struct text *error);

/* Writes the rows in their order, with their offsets. Rows without ids are numbered from 0. */
void csv_input_write(const struct csv_input *input, FILE *out);
