/* Packs the rows of a CSV file, each process in a block of its own, and tells how it went. */
#pragma once

#include "plan/pack/csv_input.h"

/* Gives the rows their offsets. The processes share the time-out, and each gets all the steps.
 * Returns false, after logging why, unless all fit the capacity. */
bool packing_run(struct csv_input *input, const char *name, tarn_pack_options options);
