/* A coarse account of a whole run under a window, in a file of bounded size. It needs no events:
 * each point is a reading, split by kind as far as the kernel and the processes' counters tell.
 *
 * The run is cut into equal periods, which double when there are too many. Each keeps its lowest
 * reading, so that requests in flight and bursts do not hide what stays. */
#pragma once

#include "live/reading.h"

#define HISTORY_FILE "history.json"
#define HISTORY_MOST_POINTS 256

enum history_column {
    HISTORY_TIME, /* nanoseconds since the start */
    HISTORY_PROCESSES,
    HISTORY_TOTAL,

    /* Parts of the total. The first five are the program's own. */
    HISTORY_BUFFERS,
    HISTORY_SMALL_BLOCKS, /* malloc's heaps, in use or free */
    HISTORY_MAPPINGS,     /* with Python's objects */
    HISTORY_STACKS,
    HISTORY_SHARED_MEMORY,
    HISTORY_IDLE,
    HISTORY_FILES,
    HISTORY_KERNEL,
    HISTORY_PAGE_CACHE,
    HISTORY_TARN,
    HISTORY_COLUMN_COUNT
};

/* Those of the parts are the account's. */
extern const char *const HISTORY_KEYS[HISTORY_COLUMN_COUNT];

struct history_point {
    uint64_t of[HISTORY_COLUMN_COUNT];
};

/* It starts zeroed, but for its start. Free the points. */
struct history {
    uint64_t start; /* monotonic */
    unsigned doublings;
    ARRAY(struct history_point) points;
};

/* What the program holds, which is where a leak shows. */
static inline uint64_t history_held(const struct history_point *point)
{
    uint64_t bytes = 0;
    for (size_t column = HISTORY_BUFFERS; column <= HISTORY_SHARED_MEMORY; column++)
        bytes += point->of[column];
    return bytes;
}

/* Returns whether the reading began a new period. */
bool history_add(struct history *history, const struct reading *reading);

void history_write(const struct history *history, const char *folder);

/* Leaves it empty if the folder has none, and after one line if the file cannot be used. */
void history_load(struct history *history, const char *folder);
