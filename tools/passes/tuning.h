/* Tunes for the processes of a model: chooses the one to learn from and the cycles to check on, and
 * adds what replay cannot tell. */
#pragma once

#include "passes/container.h"
#include "passes/library_reserves.h"
#include "plan/tune/tuner.h"

/* Fewer leave too few to learn from and to check on. */
#define TUNE_LEAST_CYCLES 6

struct tune_result {
    struct tuning tuning;
    struct library_reserves reserves;
    struct container container;
    uint64_t cycles; /* of the process that it learnt from */
};

/* The bytes of live buffers that were not resident. */
uint64_t untouched_in(const struct account *account);

/* The result starts zeroed. `limit` is TARN_NO_LIMIT for none. Returns false after logging why. */
bool tune_model(const struct model *model, uint64_t limit, uint64_t untouched,
                struct tune_result *result);
