/* The least that each site held during each stretch of cycles. Temporaries and requests in flight
 * do not raise such a floor; what is kept does. Stretches double in length as the run goes on, so
 * their number is bounded. The unfinished one, which holds the program's teardown, never counts. */
#pragma once

#include "model/cycles.h"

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
