#include "model/cycles.h"

#include <stdlib.h>

#include "base/arith.h"

const char *const CYCLE_SOURCE_NAMES[] = {
    [CYCLES_NONE] = "none",        [CYCLES_BY_REPETITION] = "repetition",
    [CYCLES_BY_CALLS] = "calls",   [CYCLES_BY_ADAPTER] = "adapter",
    [CYCLES_BY_SERVER] = "server", [CYCLES_BY_MARKS] = "marks",
};

const char *const PHASE_NAMES[PHASE_COUNT] = {"loading", "warm_up", "steady"};

const char *const STAT_KEYS[STAT_COUNT] = {
    [STAT_CYCLES] = "cycles",
    [STAT_DURATION] = "duration_ns",
    [STAT_GETS] = "gets",
    [STAT_REQUESTED_BYTES] = "requested_bytes",
    [STAT_GROWTHS] = "growths",
    [STAT_SPILLS] = "spills",
    [STAT_FRESH_BYTES] = "fresh_bytes",
    [STAT_FAULTS] = "faults",
    [STAT_PEAK_LIVE_BYTES] = "peak_live_bytes",
};

void cycle_stats_merge(struct cycle_stats *sum, const struct cycle_stats *more)
{
    for (size_t figure = 0; figure < STAT_PEAK_LIVE_BYTES; figure++)
        sum->of[figure] += more->of[figure];
    sum->of[STAT_PEAK_LIVE_BYTES] =
        max_size(sum->of[STAT_PEAK_LIVE_BYTES], more->of[STAT_PEAK_LIVE_BYTES]);
}

void cycles_free(struct cycles *cycles)
{
    free(cycles->listed.items);
    struct baselines *baselines = &cycles->baselines;
    for (size_t index = 0; index < baselines->kept.count; index++)
        free(baselines->kept.items[index].series);
    free(baselines->kept.items);
    free(baselines->total.series);
    free(baselines->unrouted.series);
    intern_clear(&cycles->labels);
}
