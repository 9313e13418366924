/* Memory that tarn does not route, where no owner is known for its rise or its size. */
#include "findings/leaks/trend.h"
#include "findings/rules.h"
#include "model/sums.h"

#define LEAST_UNROUTED (64 * MIB)
#define LEAST_UNROUTED_RISE (32 * MIB)

/* Imports repeat themselves, and grow too. The rules that know the sites can tell those apart. */
static bool has_requests(const struct model *model, size_t index, bool has_sites)
{
    const struct process *process = &model->processes.items[index];
    return can_show_leak(process) &&
           !(has_sites && process->cycles.source == CYCLES_BY_REPETITION) &&
           cycles_count_in_sum(model->processes.items, model->processes.count, index,
                               process->cycles.source);
}

void find_unrouted(struct rule_context *context)
{
    const struct model *model = context->model;
    bool has_sites =
        model->account.scope > ACCOUNT_SAMPLE && context->largest->holdings.small_source != NULL;
    for (size_t index = 0; index < context->findings.all.count; index++)
        if (has_sites && context->findings.all.items[index].is_problem)
            return;
    const struct process *worst = model->processes.items;
    struct trend rise = {TREND_LEVEL};
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        const struct baselines *baselines = &process->cycles.baselines;
        struct trend trend = trend_of(baselines->unrouted.series, baselines);
        if (has_requests(model, index, has_sites) && process_was_routed(process) &&
            trend.shape == TREND_RISES &&
            trend.to - trend.from >= max_size(LEAST_UNROUTED_RISE, rise.to - rise.from))
            rise = trend;
        if (process->resident.parts[PART_UNROUTED] > worst->resident.parts[PART_UNROUTED])
            worst = process;
    }
    const uint64_t *parts = worst->resident.parts;
    uint64_t routed = worst->counters.of[COUNTER_PEAK_LIVE_BYTES];
    struct finding finding = {.kind = FINDING_UNROUTED, .bytes = parts[PART_UNROUTED]};
    if (rise.shape == TREND_RISES) {
        finding.is_problem = true;
        finding.bytes_per_cycle = rise.per_cycle;
        finding.summary = must_format("Memory outside the big buffers rises by %s per %s",
                                      SIZE(rise.per_cycle), context->cycle);
        finding.evidence = must_format(
            "Small blocks and the program's own mappings went from %s to %s over %s %ss.",
            SIZE(rise.from), SIZE(rise.to), count_cell(rise.cycles).text, context->cycle);
    } else if (!has_sites && finding.bytes >= LEAST_UNROUTED && finding.bytes > 2 * routed) {
        finding.summary =
            must_format("Most of %s memory, %s, is outside the big buffers",
                        model->processes.count == 1 ? "the" : "one process's", SIZE(finding.bytes));
        finding.evidence = must_format(
            "It is small blocks, stacks and the program's own mappings; buffers reached %s.",
            SIZE(routed));
    } else {
        return;
    }
    finding.next = must_format("%s", has_sites ? "see what the account shows as growing"
                                               : "tarn record, with sampling on, names its owners");
    add_finding(context, finding);
}
