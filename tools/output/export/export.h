/* Writes a recording in the formats of other tools, which docs/export.md describes. */
#pragma once

#include <stdio.h>

#include "model/model.h"

/* These draw on the sums of a loaded model. */
void export_pprof(const struct model *model, enum figure by, FILE *out);
void export_folded(const struct model *model, enum figure by, FILE *out);
void export_csv_sites(const struct model *model, FILE *out);
void export_csv_types(const struct model *model, FILE *out);

/* These read the files once more, now that the sites have names, and write as they go. That spoils
 * the model's figures. They return false, after one line, if a file can no longer be read. */
bool export_csv_buffers(struct model *model, FILE *out);
bool export_perfetto(struct model *model, FILE *out);
