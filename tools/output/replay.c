/* The counters that tarn replay predicts, as text and as JSON. */
#include "output/writers.h"
#include "util/cells.h"

void print_replay_json(const struct counters *sum, bool is_exact)
{
    printf("{\n  \"exact\": %s", is_exact ? "true" : "false");
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        printf(",\n  \"%s\": %zu", COUNTER_KEYS[counter], min_size(sum->of[counter], INT64_MAX));
    puts("\n}");
}

void print_replay_text(const struct counters *sum, size_t processes, bool is_exact)
{
    const uint64_t *of = sum->of;
    printf("Replay    %zu process%s, %s\n", processes, plural(processes, "es"),
           is_exact ? "exactly as recorded" : "predicted");
    printf("Peak      %s in use, in a footprint of %s\n",
           size_text(of[COUNTER_PEAK_LIVE_BYTES]).text,
           size_text(of[COUNTER_PEAK_FOOTPRINT_BYTES]).text);
    printf("Traffic   %s allocations of %s in all, %s frees, %s released\n",
           count_cell(of[COUNTER_GETS]).text, size_text(of[COUNTER_REQUESTED_BYTES]).text,
           count_cell(of[COUNTER_RECLAIMS]).text, size_text(of[COUNTER_RELEASED_BYTES]).text);
    printf("Served    %s pool hits, %s workspace hits, %s growths, %s spills (%s)\n",
           count_cell(of[COUNTER_POOL_HITS]).text, count_cell(of[COUNTER_WORKSPACE_HITS]).text,
           count_cell(of[COUNTER_GROWTHS]).text, count_cell(of[COUNTER_SPILLS]).text,
           size_text(of[COUNTER_SPILLED_BYTES]).text);
    if (of[COUNTER_PLANNED_GETS] != 0 || of[COUNTER_STALE_PLANS] != 0)
        printf("Plan      %s of the bytes followed its steps%s\n",
               share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text,
               of[COUNTER_STALE_PLANS] != 0 ? "; it is stale" : "");
}
