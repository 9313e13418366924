/* Runs one process's recording through the production router, on a backing that only pretends.
 *
 * With nothing changed it repeats the run exactly: the recorded ticks, pressure and refusals, from
 * the recorded state. Under other settings it makes its own ticks from the events' times. */
#pragma once

#include "format/plan.h"
#include "reader/reader.h"
#include "router/counters.h"
#include "router/options.h"

/* What to change. A NULL leaves that setting as recorded. */
struct changes {
    const uint64_t *threshold;
    const uint64_t *reserve;
    const uint64_t *limit;
    const uint64_t *decay;
    const struct plan *plan;
};

struct prediction {
    struct counters counters;
    uint64_t capacity;     /* how far the workspace had to reach */
    uint64_t dense_prefix; /* where its first buffer lay that is likely touched only sparsely */
    bool matched;          /* the process matched the plan */
    bool is_exact;
    uint64_t recorded_threshold;
};

struct replay;

/* The changes must outlive it. */
struct replay *replay_create(const struct recording_header *header, const struct changes *changes);
void replay_feed(struct replay *replay, const struct event *event);

/* Also frees the replay. */
struct prediction replay_finish(struct replay *replay);

/* All three, over the rest of a recording. */
struct prediction replay_all(struct reader *reader, const struct changes *changes);
