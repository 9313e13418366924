/* What one process asks for, by type, and what follows for a plan: which sizes tell this program
 * from others, and which types may deserve a reserve in the pool.
 *
 * Its clock is the bytes requested so far, so that slow imports and idle hours weigh nothing. */
#pragma once

#include "format/plan.h"
#include "replay/types.h"
#include "util/intern.h"

struct habit {
    struct tarn_type type;
    uint64_t gets;
    uint64_t live;
    uint64_t most_live;
    uint64_t live_bytes_at_first; /* the most that the process had reached before the first get */
    double lifetimes;             /* their sum */
    double longest;
};

/* It starts zeroed. */
struct habits {
    struct intern keys;
    ARRAY(struct habit) list;
    struct recorded_types types;
    ARRAY(struct habit_buffer {
        uint32_t habit; /* plus 1; 0 if not live, or not followed */
        double since;
    })
    buffers; /* by slot */
    double clock;
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
};

void habits_feed(struct habits *habits, const struct event *event);

/* After the last event: fills in the plan's matches, and its pools with candidates, best first. */
void habits_propose(struct habits *habits, struct plan *plan);

void habits_free(struct habits *habits);
