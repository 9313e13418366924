/* The tables of the text report. Each prints its top rows in at most so many lines. */
#pragma once

#include <stdio.h>

#include "model/model.h"
#include "util/cells.h"

/* A row of an account: the size, its share, the kind and the owners. */
#define ACCOUNT_ROW "%10s %4s  %-15s %s"

static inline struct cell estimate_cell(const char *figure, bool is_estimate)
{
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%s%.30s", is_estimate ? "~" : "", figure);
    return cell;
}

static inline struct cell bytes_cell(uint64_t bytes, bool is_estimate)
{
    return estimate_cell(size_text(bytes).text, is_estimate);
}

/* These return how many lines they took. */
size_t print_account(const struct account *account, FILE *out);
size_t print_account_kinds(const struct account *account, FILE *out);
size_t print_devices(const struct model *model, FILE *out);
size_t print_domains(const struct model *model, FILE *out, size_t lines);
size_t print_objects(const struct objects *objects, FILE *out, size_t lines);

/* Those of sites and types that have any rows; the last ones may not fit. */
void print_tables(const struct model *model, FILE *out, size_t lines, bool with_spills);
