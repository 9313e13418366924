/* Runs one process's recording through the production router, on a fake backing with no memory.
 *
 * With nothing changed it repeats the run exactly: the recorded ticks, pressure and refusals, from
 * the recorded state. Under other settings it makes its own ticks from the events' times. */
#pragma once

#include "router/router.h"
#include "util/event.h"

/* What to change. A NULL leaves that setting as recorded. */
struct changes {
    const uint64_t *threshold;
    const uint64_t *reserve;
    const uint64_t *limit;
    const uint64_t *decay;
    const struct plan *plan;
    bool drops_plan; /* a NULL plan then means none */
};

struct prediction {
    struct counters counters;
    uint64_t high_water;   /* the end of the highest buffer in the workspace */
    uint64_t dense_prefix; /* where its first buffer lay that is likely touched only sparsely */
    uint64_t warmed;       /* what the plan touched before any buffer needed it */
    bool matched;          /* the process matched the plan */
    bool is_exact;
    uint64_t recorded_threshold;
};

/* Such a buffer is worth leaving untouched: a large zeroed one, or a cache that fills slowly. */
static inline bool is_likely_sparse(uint64_t size, bool zeroed)
{
    return size >= (zeroed ? 16 * MIB : ROUTER_SPARSE_SIZE);
}

struct replay;

/* The changes must outlive it. */
struct replay *replay_create(const struct recording_header *header, const struct changes *changes);
void replay_feed(struct replay *replay, const struct event *event);

#define REPLAY_NEVER UINT64_MAX

/* Lets time pass, as the next get or reclaim would. Returns when idle memory went back meanwhile,
 * or REPLAY_NEVER. Only for a replay with changes. */
uint64_t replay_wait(struct replay *replay, uint64_t time);

uint64_t replay_footprint(const struct replay *replay);

/* What would be left of that after a long pause. */
uint64_t replay_lasting_footprint(const struct replay *replay);

struct prediction replay_so_far(const struct replay *replay);

/* Also frees the replay. */
struct prediction replay_finish(struct replay *replay);

/* All three, over the rest of a recording. */
struct prediction replay_all(struct event_source *source, const struct changes *changes);
