#include "model/cycles.h"

#include <stdlib.h>

#include "base/arith.h"

const char *const CYCLE_SOURCE_NAMES[] = {
    [CYCLES_NONE] = "none",
    [CYCLES_BY_REPETITION] = "repetition",
    [CYCLES_BY_ADAPTER] = "adapter",
    [CYCLES_BY_MARKS] = "marks",
};

const char *const PHASE_NAMES[PHASE_COUNT] = {"loading", "warm_up", "steady"};

const char *const TALLY_KEYS[TALLY_COUNT] = {
    [TALLY_CYCLES] = "cycles",
    [TALLY_DURATION] = "duration_ns",
    [TALLY_GETS] = "gets",
    [TALLY_REQUESTED_BYTES] = "requested_bytes",
    [TALLY_GROWTHS] = "growths",
    [TALLY_SPILLS] = "spills",
    [TALLY_FRESH_BYTES] = "fresh_bytes",
    [TALLY_FAULTS] = "faults",
    [TALLY_PEAK_LIVE_BYTES] = "peak_live_bytes",
};

void tally_merge(struct tally *sum, const struct tally *more)
{
    for (size_t figure = 0; figure < TALLY_PEAK_LIVE_BYTES; figure++)
        sum->of[figure] += more->of[figure];
    sum->of[TALLY_PEAK_LIVE_BYTES] =
        max_size(sum->of[TALLY_PEAK_LIVE_BYTES], more->of[TALLY_PEAK_LIVE_BYTES]);
}

void cycles_free(struct cycles *cycles)
{
    free(cycles->listed.items);
    struct floors *floors = &cycles->floors;
    for (size_t index = 0; index < floors->kept.count; index++)
        free(floors->kept.items[index].series);
    free(floors->kept.items);
    free(floors->total.series);
    free(floors->unrouted.series);
    intern_clear(&cycles->labels);
}
