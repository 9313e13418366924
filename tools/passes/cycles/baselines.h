/* The least that each site held during each interval of cycles. Temporaries and requests in flight
 * do not raise such a baseline; what is kept does. Intervals double in length as the run goes on,
 * so their number is bounded. The unfinished one, with the program's teardown, never counts. */
#pragma once

#include "model/cycles.h"

void baselines_hold(struct baselines *baselines, uint32_t site, uint64_t size);

/* `for_good` is false if the buffer comes back at once with another size. */
void baselines_drop(struct baselines *baselines, uint32_t site, uint64_t size, bool for_good);

void baselines_set_unrouted(struct baselines *baselines, uint64_t bytes);
void baselines_forget_live(struct baselines *baselines);
void baselines_begin_cycle(struct baselines *baselines);

/* Starts `copy`, which is zeroed, with what is live in `baselines`. */
void baselines_copy_live(struct baselines *copy, const struct baselines *baselines);

/* Forgets the cycles so far, but not what is live. */
void baselines_restart(struct baselines *baselines);

/* Moves the sites' series to `kept`. */
void baselines_close(struct baselines *baselines);
