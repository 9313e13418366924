/* One process's levels over time, in a bounded number of bins of equal width. The width doubles
 * whenever time runs past the last bin, and no high or low is lost by that. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

#define SERIES_MAX_BINS 4096
#define SERIES_BANDS 256

struct bin {
    uint64_t low; /* live bytes */
    uint64_t high;
    uint64_t footprint; /* its highest */
    uint64_t resident;  /* its highest sample, or 0 */
    uint64_t spilled_bytes;
    uint64_t bands[SERIES_BANDS / 64]; /* a bit for each band of the workspace that served a get */
};

/* It starts zeroed; free `bins.items`. Times count from its start, and never go back. */
struct series {
    ARRAY(struct bin) bins;
    unsigned time_shift; /* log2 of a bin's nanoseconds */
    unsigned band_shift; /* log2 of a band's bytes */
    uint64_t live;
    uint64_t footprint;
};

/* Notes the levels from this time on, and returns its bin. */
struct bin *series_set(struct series *series, uint64_t time, uint64_t live, uint64_t footprint);

/* Notes, in the latest bin, that this range of the workspace served a get. */
void series_touch(struct series *series, uint64_t offset, uint64_t size);

/* Merges bins until at most so many (2 or more) are left. */
void series_thin(struct series *series, size_t most);
