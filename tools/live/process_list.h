/* Finds the running tarn processes that this user may see, and reads their counters. */
#pragma once

#include <sys/types.h>

#include "router/counters.h"
#include "util/memory.h"

struct running {
    pid_t pid;
    char command[128]; /* any bytes */
    char title[512];   /* the same for a table, and cut later */
    uint64_t resident_bytes;
    struct counters counters;
};

struct census {
    ARRAY(struct running) processes; /* the biggest footprint first */
    uint64_t time;                   /* monotonic nanoseconds */
};

/* Replaces what the census held; it starts zeroed. With any `pids`, it takes only those. */
void census_take(struct census *census, const pid_t *pids, size_t pid_count);

const struct running *census_find(const struct census *census, pid_t pid);
