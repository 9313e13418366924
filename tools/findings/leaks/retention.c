/* Memory that stays resident between cycles though no buffer leaks. */
#include "findings/rules.h"
#include "util/cells.h"

#define LEAST_RETAINED (16 * MIB)

void ask_of_retention(struct inquiry *inquiry)
{
    const struct process *process = inquiry->largest;
    const struct floors *floors = &process->cycles.floors;
    if (!can_show_leak(process) || !process_was_routed(process) ||
        has_finding(inquiry, FINDING_LEAK))
        return;
    const struct floor_series *total = floors->total.series;
    uint64_t live = total != NULL ? total->at[floors->stretches - 1].bytes : 0;
    uint64_t idle = excess(process->counters.of[COUNTER_FOOTPRINT_BYTES], live);
    if (idle < LEAST_RETAINED)
        return;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_RETENTION,
            .bytes = idle,
            .summary = must_format("No buffer leaks: %s is idle between cycles, retained for reuse",
                                   SIZE(idle)),
            .evidence =
                must_format("Live bytes fall back to %s, and no site keeps rising over %s cycles.",
                            SIZE(live), count_cell(process->cycles.count).text),
            .next = must_format("tarn run --decay 1 releases it after one idle second"),
        });
}
