/* Observes the one pass over the events, and keeps what a picture of each process needs. Its memory
 * is bounded whatever the number of events, and of processes: those with the highest peaks stay. */
#pragma once

#include "passes/timeline/map.h"
#include "passes/timeline/peak_snapshots.h"
#include "passes/timeline/series.h"

#define TIMELINES_MAX 16

/* One process's portion in the figures of a site or a type. */
struct portion {
    uint32_t number;
    uint64_t of[FIGURE_COUNT];
};

struct portions {
    ARRAY(struct portion) all;
};

/* The series and the moments count time from `origin`. */
struct timeline {
    size_t process_number;
    uint64_t origin;
    uint64_t peak;
    struct series series;
    struct moments moments;
    struct map map;
    struct portions sites;
    struct portions types;
};

struct timelines {
    ARRAY(struct timeline) all; /* the highest peak first */

    const struct analysis *analysis;
    struct timeline open;
    struct lives lives;
    struct portions site_sums; /* over the processes before this one, by number */
    struct portions type_sums;
};

/* Returns the observer for a model that has read nothing yet. */
struct observer timelines_open(struct timelines *timelines, const struct analysis *analysis);

void timelines_free(struct timelines *timelines);
