/* The least that each site held during each stretch of cycles. Temporaries and requests in flight
 * do not raise such a floor; what is kept does. Stretches double in length as the run goes on, so
 * their number is bounded. The unfinished one, which holds the program's teardown, never counts. */
#pragma once

#include "analysis/usage.h"

#define FLOORS_MAX_STRETCHES 32

struct floor_series {
    struct holding at[FLOORS_MAX_STRETCHES];
};

struct floor {
    struct holding live;
    struct holding least;        /* in the unfinished stretch */
    struct floor_series *series; /* NULL while it is all zero */
};

struct site_series {
    size_t site;
    struct floor_series *series;
};

struct floors {
    size_t stretches;
    uint64_t stretch_cycles; /* the length of each; 0 before the first cycle */
    uint64_t cycles_begun;   /* in the unfinished one */
    struct floor total;
    struct floor unrouted;          /* anonymous bytes that are not tarn's */
    ARRAY(struct floor) sites;      /* by number, while the process is read */
    ARRAY(struct site_series) kept; /* afterwards */
};

void floors_hold(struct floors *floors, uint32_t site, uint64_t size);

/* `for_good` is false if the buffer comes back at once with another size. */
void floors_drop(struct floors *floors, uint32_t site, uint64_t size, bool for_good);

void floors_set_unrouted(struct floors *floors, uint64_t bytes);
void floors_forget_live(struct floors *floors);
void floors_begin_cycle(struct floors *floors);

/* Forgets the cycles so far, but not what is live. */
void floors_restart(struct floors *floors);

/* Moves the sites' series to `kept`. */
void floors_close(struct floors *floors);

void floors_free(struct floors *floors);
