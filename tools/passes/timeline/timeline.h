/* Observes the one pass over the events, and keeps what a picture of each process needs. Its memory
 * is bounded whatever the number of events, and of processes: those with the highest peaks stay. */
#pragma once

#include "passes/timeline/map.h"
#include "passes/timeline/peak_snapshots.h"
#include "passes/timeline/series.h"

#define TIMELINES_MAX 16

/* One process's part in the figures of a site or a type. */
struct process_usage {
    uint32_t number;
    uint64_t of[FIGURE_COUNT];
};

struct process_usages {
    ARRAY(struct process_usage) all;
};

/* The series and the snapshots count time from `origin`. */
struct timeline {
    size_t process_number;
    uint64_t origin;
    uint64_t peak;
    struct series series;
    struct peak_snapshots snapshots;
    struct map map;
    struct process_usages sites;
    struct process_usages types;
};

struct timelines {
    ARRAY(struct timeline) all; /* the highest peak first */

    const struct model *model;
    struct timeline open;
    struct lifetimes lifetimes;
    struct process_usages site_sums; /* over the processes before this one, by number */
    struct process_usages type_sums;
};

/* Returns the observer for a model that has read nothing yet. */
struct observer timelines_open(struct timelines *timelines, const struct model *model);

void timelines_free(struct timelines *timelines);
