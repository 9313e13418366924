/* Memory that stays resident between cycles though no buffer leaks. */
#include "findings/rules.h"

#define LEAST_RETAINED (16 * MIB)

void find_retention(struct rule_context *context)
{
    const struct process *process = context->largest;
    const struct baselines *baselines = &process->cycles.baselines;
    if (!can_show_leak(process) || !process_was_routed(process) ||
        has_finding(context, FINDING_LEAK) || has_finding(context, FINDING_GARBAGE) ||
        has_finding(context, FINDING_OOM_KILL) || has_finding(context, FINDING_LIBRARY_CACHE))
        return;
    const struct baseline_series *total = baselines->total.series;
    uint64_t live = total != NULL ? total->at[baselines->intervals - 1].bytes : 0;
    uint64_t idle = excess(process->counters.of[COUNTER_FOOTPRINT_BYTES], live);
    if (idle < LEAST_RETAINED)
        return;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_RETENTION,
            .bytes = idle,
            .summary = must_format("No leak of big buffers: %s is idle between %ss, kept for reuse",
                                   SIZE(idle), context->cycle),
            .evidence =
                must_format("Those in use fall back to %s, and nothing kept growing over %s %ss.",
                            SIZE(live), count_cell(process->cycles.count).text, context->cycle),
            .next = must_format("%s", setting_is_in_effect(context->model, "TARN_DECAY=1", true)
                                          ? "none: it goes back within an idle second"
                                          : "tarn run --decay 1 releases it after one idle second"),
        });
}
