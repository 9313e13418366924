/* The tables of the text report. Each prints its top rows in at most so many lines. */
#pragma once

#include <stdio.h>

#include "model/model.h"

/* These return how many lines they took. */
size_t print_account(const struct account *account, FILE *out);
size_t print_account_kinds(const struct account *account, FILE *out);
size_t print_devices(const struct model *model, FILE *out);
size_t print_domains(const struct model *model, FILE *out, size_t lines);
size_t print_objects(const struct objects *objects, FILE *out, size_t lines);

/* Those of sites and types that have any rows; the last ones may not fit. */
void print_tables(const struct model *model, FILE *out, size_t lines, bool with_spills);
