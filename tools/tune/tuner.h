/* Makes a plan from recordings, and chooses every part of it by replay. It learns the layout from
 * the first cycles of one process, checks it on the rest, and sizes the reserve for every process
 * that matches. */
#pragma once

#include "analysis/container.h"
#include "replay/curve.h"
#include "tune/own.h"

/* Fewer leave too few to learn from and to check on. */
#define TUNE_LEAST_CYCLES 6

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
    struct own_tuning own;

    bool has_buffers; /* routed ones; else the rest is 0 */
    enum layout_kind layout;
    size_t processes;
    size_t matching;        /* processes */
    struct counters before; /* of those, summed, without a plan */
    struct counters after;
    struct curve curve; /* of the process that it learnt from, as is the rest */
    struct container container;

    uint64_t cycles;
    struct check {
        uint64_t cycles;          /* the last ones; 0 if there were too few to spare any */
        struct counters counters; /* their traffic, under a plan from those before them */
        uint64_t footprint_rise;
    } check;
};

/* `limit` is TARN_NO_LIMIT for none. Returns false after saying why. */
bool tune_recordings(char *const *operands, uint64_t limit, struct tuning *tuning);
