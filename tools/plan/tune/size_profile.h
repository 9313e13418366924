/* What one process asks for, by type, and what follows for a plan: which sizes tell this program
 * from others, and which types may deserve a reserve in the pool.
 *
 * Its clock is the bytes requested so far, so that slow imports and idle hours weigh nothing. */
#pragma once

#include "format/plan.h"
#include "plan/replay/types.h"
#include "util/intern.h"

/* When the gets of a type or of a stack came. */
struct arrivals {
    uint64_t gets;
    double bytes;
    double first;
    double last;
    double longest_gap;
};

struct profile_entry {
    struct tarn_type type;
    struct arrivals arrivals;
    bool is_unshared; /* another worker of the same program never asked for this size */
    bool is_masters;  /* the process that forked this one asked for this size too */
    uint64_t live;
    uint64_t most_live;
    uint64_t live_bytes_at_first; /* the most that the process had reached before the first get */
    double lifetimes;             /* their sum */
    double longest;
};

/* It starts zeroed. */
struct size_profile {
    struct intern keys;
    ARRAY(struct profile_entry) list;
    struct recorded_types types;
    ARRAY(struct profiled_buffer {
        uint32_t entry; /* plus 1; 0 if not live, or not followed */
        double since;
    })
    buffers;                       /* by slot */
    ARRAY(struct arrivals) stacks; /* by id */
    double clock;
    uint64_t live_bytes;
    uint64_t peak_live_bytes;
};

void size_profile_feed(struct size_profile *profile, const struct event *event);

/* Keeps the sizes that another worker never asks for out of the matches, unless that is all. */
void size_profile_compare(struct size_profile *profile, const struct size_profile *worker);

/* Has the matches include a size that the master never asks for, if a regular one exists. */
void size_profile_note_master(struct size_profile *profile, const struct size_profile *master);

/* After the last event: fills in the plan's matches, and its pools with candidates, best first.
 * Returns the clock at the first request, or at the end if there is no telling. */
double size_profile_propose(struct size_profile *profile, struct plan *plan);

void size_profile_free(struct size_profile *profile);
