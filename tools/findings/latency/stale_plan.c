/* A plan that no longer describes the program. */
#include "findings/rules.h"

static char *stale_evidence(const struct process *process)
{
    const uint64_t *of = process->counters.of;
    if (process->plan.staleness == STALE_UNMATCHED)
        return must_format(
            "It never asked for the sizes that the plan matches, so got no reserve.");
    if (process->plan.staleness == STALE_OUTGROWN)
        return must_format("%s was live at the peak, and the plan reserves %s.",
                           SIZE(of[COUNTER_PEAK_LIVE_BYTES]), SIZE(process->plan.reserve));
    return must_format("%s of the bytes followed it, and it expects %lu%%.",
                       share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text,
                       process->plan.expect);
}

void find_stale_plan(struct rule_context *context)
{
    const struct process *process = context->model->processes.items;
    if (context->model->counters.of[COUNTER_STALE_PLANS] == 0)
        return;
    while (process->plan.staleness == STALE_NOT)
        process++;
    const uint64_t *of = process->counters.of;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_STALE_PLAN,
            .is_problem = true,
            .bytes = of[COUNTER_REQUESTED_BYTES] - of[COUNTER_PLANNED_BYTES],
            .summary = must_format("The plan is stale: it no longer describes pid %u",
                                   process->header.pid),
            .evidence = stale_evidence(process),
            .next = must_format("tarn tune %s -o FILE writes a new one", context->recording),
        });
}
