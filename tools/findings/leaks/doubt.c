/* Says when the recording cannot rule a leak out. A wrong all-clear is worse than none. */
#include "findings/rules.h"
#include "model/sums.h"
#include "passes/survivors.h"

#define LEAST_RISE (16 * MIB)

/* What grew in the last part of the run, though no rule has found why; or NULL. */
static const struct owner *unjudged_growth(const struct rule_context *context)
{
    const struct account *account = &context->model->account;
    const struct owner *most = NULL;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->kind != OWNER_FILES && owner->kind != OWNER_PAGE_CACHE &&
            owner->growth > (most != NULL ? most->growth : LEAST_RISE / 2))
            most = owner;
    }
    if (most == NULL)
        return NULL;
    /* A short run may have been loading until then. */
    const struct account_point *from = &account->points.items[account->growth_from];
    const struct process *process = context->largest;
    const struct cycles *cycles = &process->cycles;
    if (cycles->listed.count > cycles->warm_up &&
        from->reading->time <
            process->header.monotonic_clock + cycles->listed.items[cycles->warm_up].start)
        return NULL;
    uint64_t rise = excess(account_unreclaimable(&account->points.items[account->end]),
                           account_unreclaimable(from));
    return rise >= max_size(LEAST_RISE, account_unreclaimable(from) / 25) ? most : NULL;
}

/* The most that piled up in one process, unless a finding says why. */
static uint64_t unjudged_pile(const struct rule_context *context)
{
    if (has_finding(context, FINDING_LIBRARY_CACHE) || has_finding(context, FINDING_GARBAGE))
        return 0;
    uint64_t most = 0;
    for (size_t index = 0; index < context->model->processes.count; index++) {
        const struct process *process = &context->model->processes.items[index];
        if (process->cycles.late_rise > most && !only_preloads(context->model, process))
            most = process->cycles.late_rise;
    }
    return most;
}

/* A worker that ended at its peak, too soon to be judged; or NULL. That other processes ran long
 * does not clear it. A master that loads and then only waits ends at its peak too. */
static const struct process *unjudged_worker(const struct model *model)
{
    const struct process *all = model->processes.items;
    const struct process *end = all + model->processes.count;
    for (const struct process *process = all; process != end; process++) {
        uint64_t peak = process->counters.of[COUNTER_PEAK_LIVE_BYTES];
        if (can_show_leak(process) || survivors_ran_long(process) || peak < 2 * LEAST_RISE ||
            process->counters.of[COUNTER_LIVE_BYTES] < peak - peak / 10 ||
            process->peak_time < process->last_time - process->last_time / 10)
            continue;
        const struct process *child = all;
        while (child != end && !is_child_of(child, process))
            child++;
        if (child == end)
            return process;
    }
    return NULL;
}

static void doubt(struct rule_context *context, const struct site *site, char *summary,
                  char *evidence, const char *next)
{
    add_finding(context, (struct finding){.kind = FINDING_INCONCLUSIVE,
                                          .site = site,
                                          .summary = summary,
                                          .evidence = evidence,
                                          .next = must_format("%s", next)});
}

void find_doubt(struct rule_context *context)
{
    const struct model *model = context->model;
    if (has_finding(context, FINDING_LEAK) || has_finding(context, FINDING_OOM_KILL) ||
        has_finding(context, FINDING_GPU_LEAK) || has_finding(context, FINDING_INCONCLUSIVE))
        return;
    const struct owner *growing = context->findings.problems == 0 ? unjudged_growth(context) : NULL;
    const struct process *worker = unjudged_worker(model);
    uint64_t kept = unjudged_pile(context);
    if (growing != NULL)
        doubt(
            context, growing->site,
            must_format("Memory was still growing at the end, most of all %s", growing->name),
            must_format("It rose by %s (%s) in the last part of the run, but not as steadily as a "
                        "leak.",
                        SIZE(growing->growth), OWNER_KIND_WORDS[growing->kind]),
            "record for several times as long, until a cache would be full");
    else if (!leaks_can_show(model))
        doubt(context, NULL, must_format("There are too few requests to show a leak"),
              must_format("That takes six requests that last to its end, or half a minute."),
              "record at least ten typical requests");
    else if (kept >= LEAST_RISE)
        doubt(context, NULL, must_format("Big buffers were still piling up late in the run"),
              must_format("They rose by %s, but the requests had to be guessed.", SIZE(kept)),
              "record for several times as long, or wrap each request in tarn.cycle()");
    else if (worker != NULL)
        doubt(context, NULL,
              must_format("Pid %u ended at its peak, too soon to show a leak", worker->header.pid),
              must_format("It still held %s of big buffers.",
                          SIZE(worker->counters.of[COUNTER_LIVE_BYTES])),
              "record until each worker has had ten typical requests");
    else if (model->domains.all.count != 0 && model->account.scope <= ACCOUNT_SAMPLE)
        doubt(
            context, NULL, must_format("Only the big buffers were checked for leaks"),
            must_format("The other allocations are judged by the readings that tarn record takes."),
            "record with tarn record, and report on the whole folder");
    else if (model_count_flagged(model, RECORDING_CUT_SHORT) != 0)
        doubt(context, NULL, must_format("The end of the run was not checked"),
              must_format("The recorder gave up early, as on a full disk."),
              "record again, with more room or with --window");
}
