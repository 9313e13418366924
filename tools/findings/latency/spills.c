/* Buffers that did not fit in the workspace, and the limit that would end that. */
#include "findings/rules.h"

void find_spills(struct rule_context *context)
{
    const struct model *model = context->model;
    struct finding finding = {.kind = FINDING_SPILLS, .is_problem = true};
    uint64_t spills = 0;
    uint64_t limit = TARN_NO_LIMIT;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        if (!process_was_routed(process) || process->counters.of[COUNTER_SPILLS] == 0)
            continue;
        spills += process->counters.of[COUNTER_SPILLS];
        finding.bytes += process->counters.of[COUNTER_SPILLED_BYTES];
        if (process->limit != TARN_NO_LIMIT && process->needed_limit > process->limit) {
            limit = process->limit;
            finding.limit = max_size(finding.limit, align_up(process->needed_limit, MIB));
        }
    }
    if (finding.bytes == 0)
        return;
    struct rows rows = rows_of_sites(&model->sites, FIGURE_SPILLED_BYTES);
    finding.site = rows.all.items->site;
    finding.evidence =
        must_format("Each is faulted in anew; %s came from %s.",
                    SIZE(rows.all.items->of[FIGURE_SPILLED_BYTES]), rows.all.items->label);
    const char *count = spills == 1 ? "spill" : "spills";
    if (finding.limit != 0) {
        finding.summary =
            must_format("%s %s, %s in all, did not fit in the limit of %s", count_cell(spills).text,
                        count, SIZE(finding.bytes), SIZE(limit));
        finding.next = must_format("tarn run --limit %luM ends them", finding.limit / MIB);
    } else {
        finding.summary = must_format("%s %s, %s in all, found no room in the workspace",
                                      count_cell(spills).text, count, SIZE(finding.bytes));
        finding.next = must_format("lift the limit on address space (ulimit -v), and any --limit");
    }
    add_finding(context, finding);
    rows_free(&rows);
}
