/* Makes a plan from recordings, and chooses every part of it by replay. It learns the layout from
 * the first cycles of one process, checks it on the rest, and sizes the reserve for every process
 * that matches. */
#pragma once

#include "plan/replay/curve.h"

#define TUNE_WHOLE_RUN UINT64_MAX

struct tune_process {
    struct event_log log;
    uint64_t first_time;
    bool is_peer;               /* it serves requests beside the leader, with the same command */
    uint64_t planned_footprint; /* tune_plan sets it to the predicted peak */
};

struct tune_input {
    struct tune_process *processes;
    size_t count;
    const struct tune_process *leader; /* the one to learn from */
    uint64_t learn_until;              /* its time, or TUNE_WHOLE_RUN */
    uint64_t page_size;
    uint64_t limit; /* TARN_NO_LIMIT for none */
};

/* From the least that a plan can say to the most, which wins a tie. */
enum layout_kind {
    LAYOUT_NONE,
    LAYOUT_POOLS,
    LAYOUT_LONG_LIVED,
    LAYOUT_SEQUENCE,
    LAYOUT_COUNT
};

struct tuning {
    struct plan plan;

    bool has_buffers; /* routed ones; else the rest is 0 */
    enum layout_kind layout;
    size_t processes;
    size_t matching;        /* processes */
    struct counters before; /* of those, summed, without a plan */
    struct counters after;
    struct curve curve; /* of the process that it learnt from, as is the rest */
    struct check {
        uint64_t cycles;          /* the last ones; 0 if there were too few to hold any out */
        struct counters counters; /* their traffic, under a plan from those before them */
        uint64_t footprint_rise;
    } check;
};

/* The tuning starts zeroed but for `check.cycles`. Returns false after logging why. */
bool tune_plan(const struct tune_input *input, struct tuning *tuning);
