/* Watches each site for what findings rest on: regrowing a buffer step by step,
 * growing the workspace past idle memory, freeing much at once, and asking for the doubling blocks
 * of an arena. */
#pragma once

#include "model/model.h"

/* So many enlargements in a row make a buffer regrown. */
#define REGROWTH_LEAST_STEPS 8

/* A process that is shutting down makes no more gets than this. */
#define GETS_AT_EXIT 4

struct behaviour_slot {
    uint64_t size;   /* 0 once it is reclaimed */
    uint64_t steps;  /* the enlargements that led to it */
    uint64_t got_at; /* the number of its get */
    const struct site *site;
};

struct behaviour_site {
    uint64_t last_slot; /* that of its last get, plus 1 */
    struct site *freed_early;
    uint64_t if_beyond; /* so many gets, when the process ends */
};

/* Of the process being read. It starts zeroed. */
struct behaviour {
    ARRAY(struct behaviour_slot) slots;
    ARRAY(struct behaviour_site) sites; /* by number */
    uint64_t gets;
    struct burst burst; /* that is under way */
    struct site *burst_freer;
    uint64_t shortest_life; /* in it */
};

void behaviour_get(struct behaviour *behaviour, const struct observation *seen);
void behaviour_reclaim(struct behaviour *behaviour, const struct observation *seen);
void behaviour_close(struct behaviour *behaviour);
