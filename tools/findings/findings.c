#include "findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include "findings/leaks/trend.h"
#include "findings/rules.h"
#include "model/sums.h"
#include "passes/survivors.h"
#include "util/files.h"
#include "util/words.h"

const char *const FINDING_KEYS[FINDING_KIND_COUNT] = {
    [FINDING_OOM_KILL] = "oom_kill",
    [FINDING_OUT_OF_MEMORY] = "out_of_memory",
    [FINDING_GPU_OUT_OF_MEMORY] = "gpu_out_of_memory",
    [FINDING_GPU_FRAGMENTATION] = "gpu_fragmentation",
    [FINDING_LEAK] = "leak",
    [FINDING_GPU_LEAK] = "gpu_leak",
    [FINDING_GARBAGE] = "garbage",
    [FINDING_COPIED] = "copied_pages",
    [FINDING_LIBRARY_CACHE] = "library_cache",
    [FINDING_FREE_HEAP] = "free_heap",
    [FINDING_SPILLS] = "spills",
    [FINDING_STALE_PLAN] = "stale_plan",
    [FINDING_REGROWTH] = "regrowth",
    [FINDING_MISALIGNED] = "misaligned_weights",
    [FINDING_FRAGMENTATION] = "fragmentation",
    [FINDING_HUGE_PAGES] = "huge_pages",
    [FINDING_ARENA] = "arena",
    [FINDING_INCONCLUSIVE] = "inconclusive",
    [FINDING_UNROUTED] = "unrouted",
    [FINDING_DUPLICATES] = "duplicates",
    [FINDING_PEAK] = "peak",
    [FINDING_ASYNCHRONOUS] = "asynchronous",
    [FINDING_CACHE] = "cache",
    [FINDING_RETENTION] = "retention",
    [FINDING_LIMIT] = "limit",
    [FINDING_RETURNED] = "returned",
};

/* In this order, since a rule may draw on the findings of those before it. */
static finding_rule *const RULES[] = {
    find_growth,    find_accumulation, find_rise,          doubt_replacement, state_leaks,
    find_slow_leak, find_copied,       find_kills,         find_garbage,      find_retention,
    find_unrouted,  find_spills,       find_stale_plan,    find_regrowth,     find_huge_pages,
    find_arenas,    find_peak,         find_fragmentation, find_limit,        find_asynchronous,
    find_free_heap, find_returned,     find_misaligned,    find_duplicates,   find_gpu_failure,
    find_gpu_idle,  find_doubt,
};

bool cycles_can_show_leak(const struct cycles *cycles)
{
    return cycles->baselines.intervals >= TREND_LEAST_INTERVALS && !cycles->cut_off;
}

bool leaks_can_show(const struct model *model)
{
    for (size_t index = 0; index < model->processes.count; index++)
        if (can_show_leak(&model->processes.items[index]) ||
            survivors_ran_long(&model->processes.items[index]))
            return true;
    return false;
}

void add_finding(struct rule_context *context, struct finding finding)
{
    *ARRAY_PUSH(context->findings.all) = finding;
    context->findings.problems += finding.is_problem;
}

bool findings_have(const struct findings *findings, enum finding_kind kind)
{
    for (size_t index = 0; index < findings->all.count; index++)
        if (findings->all.items[index].kind == kind)
            return true;
    return false;
}

static int by_urgency(const void *a, const void *b)
{
    const struct finding *first = a;
    const struct finding *second = b;
    if (first->is_problem != second->is_problem)
        return first->is_problem ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    if (first->bytes != second->bytes)
        return first->bytes > second->bytes ? -1 : 1;
    return strcmp(first->summary, second->summary);
}

struct findings findings_of(const struct model *model)
{
    struct rule_context context = {.model = model, .largest = model_largest(model)};
    char *folder = path_folder(context.largest->file);
    context.recording = shell_path(folder);
    free(folder);
    context.findings.cycles = cycles_sum(model->processes.items, model->processes.count);
    context.cycle = context.findings.cycles.is_doubtful ? "iteration" : "request";
    for (size_t index = 0; index < COUNT_OF(RULES); index++)
        RULES[index](&context);
    free(context.recording);
    free(context.leaks.items);
    ARRAY_SORT(context.findings.all, by_urgency);
    return context.findings;
}

uint64_t findings_leak_per_cycle(const struct findings *findings)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < findings->all.count; index++)
        if (is_leak_kind(findings->all.items[index].kind))
            bytes += findings->all.items[index].bytes_per_cycle;
    return bytes;
}

void findings_free(struct findings *findings)
{
    for (size_t index = 0; index < findings->all.count; index++) {
        free(findings->all.items[index].summary);
        free(findings->all.items[index].evidence);
        free(findings->all.items[index].next);
    }
    free(findings->all.items);
}
