/* What one process asks for, by type, and what follows for a plan: which sizes tell this program
 * from others, and which types may deserve a reserve in the pool.
 *
 * Its clock is the bytes requested so far, so that slow imports and idle hours weigh nothing. */
#pragma once

#include "format/plan.h"
#include "plan/replay/types.h"
#include "util/intern.h"

/* When the gets of a type or of a stack came. */
struct rhythm {
    uint64_t gets;
    double bytes;
    double first;
    double last;
    double longest_gap;
};

struct habit {
    struct tarn_type type;
    struct rhythm rhythm;
    bool is_peculiar; /* another worker of the same program never asked for this size */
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
    buffers;                     /* by slot */
    ARRAY(struct rhythm) stacks; /* by id */
    double clock;
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
};

void habits_feed(struct habits *habits, const struct event *event);

/* Keeps the sizes that another worker never asks for out of the matches, unless that is all. */
void habits_compare(struct habits *habits, const struct habits *worker);

/* After the last event: fills in the plan's matches, and its pools with candidates, best first. */
void habits_propose(struct habits *habits, struct plan *plan);

void habits_free(struct habits *habits);
