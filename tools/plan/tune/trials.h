/* The readings of recordings that tuning takes: replays under a plan, with progress. */
#pragma once

#include "plan/replay/replay.h"
#include "plan/tune/joint_peak.h"

#define TUNE_WHOLE_RUN UINT64_MAX

struct tune_process {
    struct event_log log;
    size_t container;   /* each one's processes come together */
    uint64_t time_zero; /* on a clock that is common to all */
    uint64_t first_time;
    uint64_t end_time;          /* until when it held memory, which may be after its last event */
    bool is_peer;               /* it serves requests beside the leader, with the same command */
    bool is_master;             /* it forked the leader */
    uint64_t planned_footprint; /* tune_plan sets it to the predicted peak */
};

/* What the readings share. It starts zeroed but for the limit. */
struct trials {
    uint64_t limit;
    bool has_failed; /* and logged why; every later reading is empty */

    const char *stage;
    uint64_t events_done, events_due;
};

struct trial {
    const struct tune_process *process;
    const struct plan *plan;  /* or NULL */
    uint64_t split;           /* a time, or TUNE_WHOLE_RUN */
    uint64_t most_gets;       /* unless 0, it ends after so many, or at the split */
    uint64_t most_footprint;  /* unless 0, it ends once the footprint is higher */
    struct joint_peak *joint; /* unless NULL, the process is added to it */

    struct prediction early; /* up to the split */
    struct prediction whole;
};

/* Names the work that the next so many events are read for. */
void trials_begin_stage(struct trials *trials, const char *stage, uint64_t events);

/* As source_next_routed, and shows the progress. */
const struct event *trials_next(struct trials *trials, struct event_source *source);

/* Reads the events that the first reading saw, so that trials compare. */
void trials_visit(struct trials *trials, const struct tune_process *process,
                  source_visitor *visitor, void *context);

void trials_run(struct trials *trials, struct trial *trial);
