/* Finds where in an area its resident pages lie, and which of them are shared. */
#pragma once

#include "live/reading.h"

/* What smaps says of an area. */
struct residency {
    uint64_t start, size;
    uint64_t resident, proportional;
};

/* Adds runs whose bytes come to the area's proportional size. `pagemap` is the process's open file,
 * or -1: the pages then count as spread evenly. */
void pagemap_add_runs(struct process_reading *process, int pagemap, struct residency area);
