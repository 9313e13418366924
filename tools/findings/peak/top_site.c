/* How high the peak is, when it came, and the site with the largest part in it. */
#include <stdlib.h>

#include "findings/rules.h"
#include "model/sums.h"

static bool has_gpu(const struct rule_context *context)
{
    return context->model->devices.all.count != 0;
}

static char *peak_timing(const struct rule_context *context)
{
    const struct process *process = context->largest;
    const struct cycles *cycles = &process->cycles;
    uint64_t peak = process->counters.of[COUNTER_PEAK_LIVE_BYTES];
    const struct model *model = context->model;
    /* What repeats in a master whose workers serve is not requests. */
    if (cycles->count == 0 || !cycles_count_in_sum(model->processes.items, model->processes.count,
                                                   (size_t)(process - model->processes.items),
                                                   context->findings.cycles.source))
        return must_format("It came %s after the start.", time_cell(process->peak_time).text);
    uint64_t steady = cycles->phases[PHASE_STEADY].of[STAT_PEAK_LIVE_BYTES];
    uint64_t needed = max_size(steady, cycles->phases[PHASE_WARM_UP].of[STAT_PEAK_LIVE_BYTES]);
    if (process->peak_time < cycles->listed.items->start)
        return must_format("It came while loading; the %ss need %s%s.", context->cycle,
                           needed < peak - peak / 10 ? "only " : "", SIZE(needed));
    if (steady != 0 && steady < peak - peak / 10)
        return must_format("It came outside the steady %ss, which need only %s.", context->cycle,
                           SIZE(steady));
    uint64_t loaded = min_size(cycles->listed.items->live_before, peak);
    return must_format("%s was loaded first, and the %ss add %s.", SIZE(loaded), context->cycle,
                       SIZE(peak - loaded));
}

/* The summary has the sum of the processes' peaks, so the evidence says that it is of one. */
static char *peak_evidence(const struct rule_context *context)
{
    char *timing = peak_timing(context);
    if (context->model->processes.count == 1)
        return timing;
    char *evidence =
        must_format("Largest of %zu processes: %s", context->model->processes.count, timing);
    free(timing);
    return evidence;
}

static char *next_step(const struct rule_context *context)
{
    return must_format("tarn report %s --format html -o report.html shows all its stacks",
                       context->recording);
}

/* Where one line's other memory dwarfs all the buffers, their peak is not the answer. */
static bool find_other_peak(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    const struct owner *top = account->owners.items;
    if (top == NULL || top->site == NULL || top->kind == OWNER_BUFFERS ||
        top->peak.bytes <
            max_size(32 * MIB, 2 * context->model->counters.of[COUNTER_PEAK_LIVE_BYTES]) ||
        top->peak.bytes < account->points.items[account->peak].total / 2)
        return false;
    const struct account_point *peak = &account->points.items[account->peak];
    add_finding(context, (struct finding){
                             .kind = FINDING_PEAK,
                             .bytes = peak->total,
                             .site = top->site,
                             .summary = must_format("The %s is %s, %s of it %s from %s",
                                                    has_gpu(context) ? "host's peak" : "peak",
                                                    SIZE(peak->total),
                                                    share_cell(top->peak.bytes, peak->total).text,
                                                    OWNER_KIND_WORDS[top->kind], top->name),
                             .evidence = must_format(
                                 "It came %s after the start; by the end this line held %s.",
                                 time_cell(peak->time).text, SIZE(top->shares[account->end].bytes)),
                             .next = next_step(context),
                         });
    return true;
}

void find_peak(struct rule_context *context)
{
    if (find_other_peak(context))
        return;
    struct rows rows = rows_of_sites(&context->model->sites, FIGURE_BYTES_AT_PEAK);
    const struct row *top = rows.all.items;
    if (top != NULL)
        add_finding(context,
                    (struct finding){
                        .kind = FINDING_PEAK,
                        .bytes = rows.total,
                        .site = top->site,
                        .summary = must_format(
                            "Big buffers%s peak at %s, %s of it from %s",
                            has_gpu(context) ? " on the host" : "", SIZE(rows.total),
                            share_cell(top->of[FIGURE_BYTES_AT_PEAK], rows.total).text, top->label),
                        .evidence = peak_evidence(context),
                        .next = next_step(context),
                    });
    rows_free(&rows);
}
