/* The readings that stay in a recording's folder: a bounded number, spread over the run, with its
 * peaks and those around a kill. */
#pragma once

#include "live/reading.h"

#define MOST_KEPT 100

struct kept {
    uint64_t time, total, resident;
    bool was_asked;
    bool is_at_kill; /* it came just before one, or just after */
};

/* It starts zeroed, but for the first three. Free the items. */
struct kept_readings {
    const char *folder;
    uint64_t start_time;
    bool has_window; /* which has dropped the events of old readings, so recent ones are favoured */
    ARRAY(struct kept) all;
};

/* Writes the reading, and drops another if there are too many. */
void kept_readings_add(struct kept_readings *readings, const struct reading *reading,
                       uint64_t resident, bool was_asked);
