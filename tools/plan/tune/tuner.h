/* Makes a plan from recordings, and chooses every part of it by replay. It learns the layout from
 * the first cycles of one process, checks it on the rest, and sizes the reserve for every process
 * that matches. */
#pragma once

#include "plan/replay/curve.h"
#include "plan/tune/trials.h"

struct tune_input {
    struct tune_process *processes;
    size_t count;
    const struct tune_process *leader; /* the one to learn from */
    uint64_t learn_until;              /* its time, or TUNE_WHOLE_RUN */
    uint64_t page_size;
    uint64_t limit;     /* TARN_NO_LIMIT for none */
    uint64_t untouched; /* bytes of live buffers that were not resident, in all processes */
};

/* From the least that a plan can say to the most, which wins a tie. */
enum layout_kind {
    LAYOUT_NONE,
    LAYOUT_POOLS,
    LAYOUT_LONG_LIVED,
    LAYOUT_SEQUENCE,
    LAYOUT_COUNT
};

/* What replay predicts for all recorded processes, matching or not. */
struct outcome {
    uint64_t joint_peak;   /* of their footprints, at one time */
    uint64_t sum_of_peaks; /* as if those all came at once */
    uint64_t peaks_rise;   /* of that sum under the plan, in the container where it rises most */
    uint64_t spilled_bytes;
    uint64_t released_bytes;
    uint64_t warmed_bytes;
};

struct tuning {
    struct plan plan;

    bool has_buffers; /* routed ones; else the rest is 0 */
    enum layout_kind layout;
    size_t processes, containers;
    size_t matching;        /* processes */
    struct counters before; /* of those, summed, without a plan */
    struct counters after;
    struct outcome unplanned;
    struct outcome planned;
    uint64_t untouched;    /* what the run left untouched and a plan may make resident */
    bool leaves_untouched; /* that is so much that the plan touches nothing */
    struct {
        uint64_t reserve; /* 0 unless one was left out */
        uint64_t rise;    /* of the peak under it */
    } declined;
    struct curve curve; /* of the process that it learnt from, as is the rest */
    struct check {
        uint64_t cycles;          /* the last ones; 0 if there were too few to hold any out */
        struct counters counters; /* their traffic, under a plan from those before them */
        uint64_t footprint_rise;
    } check;
};

/* By how much the peak of a container's processes together can be higher under the plan. */
static inline uint64_t outcome_rise(const struct outcome *from, const struct outcome *to)
{
    return max_size(excess(to->joint_peak, from->joint_peak), to->peaks_rise);
}

/* The tuning starts zeroed but for `check.cycles`. Returns false after logging why. */
bool tune_plan(const struct tune_input *input, struct tuning *tuning);
