/* A process that was killed for lack of memory, or that was refused more: who, at what limit, doing
 * what, and who held the rest. */
#include <stdlib.h>

#include "findings/rules.h"
#include "passes/behaviour.h"
#include "passes/kills.h"
#include "util/files.h"

static const struct owner *largest_owner(const struct account *account, size_t point,
                                         const struct site *other_than)
{
    const struct owner *largest = NULL;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        bool is_other =
            other_than == NULL || owner->site == NULL || !sites_share_line(owner->site, other_than);
        if (is_other && owner->kind != OWNER_FILES && owner->kind != OWNER_PAGE_CACHE &&
            (largest == NULL || owner->shares[point].bytes > largest->shares[point].bytes))
            largest = owner;
    }
    return largest;
}

static char *summary_of(const struct kill *kill)
{
    const struct process *process = kill->process;
    char line[4 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    text_add(&text, "%s (pid %u) was %sOOM-killed",
             process->command.count != 0 ? path_name(process->command.items[0]) : "A process",
             process->header.pid, kill->is_certain ? "" : "probably ");
    if (kill->limit != 0)
        text_add(&text, ", at a limit of %s", SIZE(kill->limit));
    if (process->cycles.source >= CYCLES_BY_CALLS && !process->cycles.is_doubtful)
        text_add(&text, ", by %s %s",
                 process->cycles.source >= CYCLES_BY_SERVER ? "request" : "call",
                 count_cell(process->cycles.count).text);
    if (kill->count > 1)
        text_add(&text, "; %s kills in all", count_cell(kill->count).text);
    return must_copy(line, text.length);
}

static char *evidence_of(const struct kill *kill, const struct owner *owner)
{
    char line[16 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    if (!kill->is_certain)
        text_add(&text, "The recording ends near the limit; ignore this if it is still going. ");
    if (kill->filling != NULL) {
        char *label = site_label(kill->filling->site);
        text_add(&text, "It was filling %s from %s. ", SIZE(kill->filling->size), label);
        free(label);
    }
    if (owner != NULL)
        text_add(&text, "The largest %sowner was %s, with %s.",
                 kill->filling != NULL ? "other " : "", owner->name,
                 SIZE(owner->shares[kill->point].bytes));
    return must_copy(line, text.length);
}

/* Libraries probe with sizes that must fail, and go on. So one is a problem only if the process did
 * little afterwards. */
static void find_refusal(struct rule_context *context)
{
    const struct model *model = context->model;
    const struct process *process = NULL;
    for (size_t index = 0; index < model->processes.count; index++)
        if (model->processes.items[index].refusal.count != 0 &&
            (process == NULL || &model->processes.items[index] == context->largest))
            process = &model->processes.items[index];
    if (process == NULL)
        return;
    const struct refusal *refusal = &process->refusal;
    bool went_on = process->counters.of[COUNTER_GETS] > refusal->gets_before + GETS_AT_EXIT;
    const struct owner *owner = largest_owner(&model->account, model->account.peak, refusal->site);
    char *label = site_label(refusal->site);
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_OUT_OF_MEMORY,
            .is_problem = !went_on,
            .bytes = refusal->size,
            .site = refusal->site,
            .summary =
                must_format("An allocation of %s failed, from %s", SIZE(refusal->size), label),
            .evidence = must_format("That is a MemoryError or bad_alloc; pid %u %s. The largest "
                                    "other owner was %s, with %s.",
                                    process->header.pid, went_on ? "went on" : "did little more",
                                    owner != NULL ? owner->name : "unknown",
                                    SIZE(owner != NULL ? owner->peak.bytes : 0)),
            .next = must_format("bound the size of that allocation, or raise what refused it: "
                                "ulimit -v or -d, or the kernel's overcommit limit"),
        });
    free(label);
}

void find_kills(struct rule_context *context)
{
    find_refusal(context);
    struct kill kill = kills_find(context->model);
    if (kill.process == NULL)
        return;
    const struct site *site = kill.filling != NULL ? kill.filling->site : NULL;
    const struct owner *owner = largest_owner(&context->model->account, kill.point, site);
    const struct finding *leak = NULL;
    for (size_t index = 0; index < context->findings.all.count; index++) {
        const struct finding *other = &context->findings.all.items[index];
        bool grows = other->kind == FINDING_LEAK || other->kind == FINDING_LIBRARY_CACHE ||
                     other->kind == FINDING_FREE_HEAP || other->kind == FINDING_COPIED;
        if (grows && other->is_problem &&
            other->bytes > (leak != NULL ? leak->bytes : kill.need / 5))
            leak = other;
    }
    site = leak != NULL ? leak->site : site != NULL ? site : owner != NULL ? owner->site : NULL;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_OOM_KILL,
            .is_problem = true,
            .bytes = kill.need,
            .site = site,
            .summary = summary_of(&kill),
            .evidence = evidence_of(&kill, owner),
            .next = leak != NULL
                        ? must_format("fix this before you raise the limit: %s", leak->summary)
                        : must_format("%s, or raise the limit to over %s (how far over is unknown)",
                                      kill.filling != NULL ? "bound the size of that allocation"
                                                           : "make that owner smaller",
                                      SIZE(kill.need)),
        });
}
