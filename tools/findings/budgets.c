#include "findings/budgets.h"

#include <stdlib.h>

#include "findings/findings.h"
#include "passes/rows.h"

static struct measure measure_column(const struct model *model, unsigned column)
{
    struct rows rows = rows_of_sites(&model->sites, column);
    struct measure measure = {.value = rows.total};
    if (rows.all.count != 0) {
        measure.site_value = rows.all.items->of[column];
        measure.site = must_format("%s", rows.all.items->label);
    }
    rows_free(&rows);
    return measure;
}

static char *doubt_of(const struct findings *findings)
{
    const struct finding *finding = findings->all.items;
    while (finding->kind != FINDING_INCONCLUSIVE)
        finding++;
    return must_format("%s; %s", finding->summary, finding->next);
}

/* A leak in a run without cycles counts as that of one long cycle. */
static struct measure measure_leaks(const struct model *model)
{
    struct findings findings = findings_of(model);
    struct measure measure = {.basis =
                                  findings.cycles.is_doubtful ? " per iteration" : " per request"};
    for (size_t index = 0; index < findings.all.count; index++) {
        const struct finding *finding = &findings.all.items[index];
        bool leaks = is_leak_kind(finding->kind);
        uint64_t bytes =
            leaks && finding->bytes_per_cycle == 0 ? finding->bytes : finding->bytes_per_cycle;
        measure.value += bytes;
        measure.basis = leaks && finding->bytes_per_cycle == 0 ? " in all" : measure.basis;
        if (bytes > measure.site_value) {
            free(measure.site);
            measure.site = finding->site != NULL ? site_label(finding->site)
                                                 : must_format("memory without a call site");
            measure.site_value = bytes;
        }
    }
    measure.is_unknown = measure.value == 0 && findings_have(&findings, FINDING_INCONCLUSIVE);
    measure.site = measure.is_unknown ? doubt_of(&findings) : measure.site;
    findings_free(&findings);
    return measure;
}

static struct measure measure_resident(const struct account *account)
{
    if (account->owners.count == 0)
        return (struct measure){.is_unknown = true, .site = must_format("It was not measured")};
    struct measure measure = {.value = account_most_resident(account)};
    const struct owner *owner = account->owners.items;
    while (owner->kind == OWNER_PAGE_CACHE &&
           owner + 1 < account->owners.items + account->owners.count)
        owner++;
    measure.site_value = owner->peak.bytes;
    measure.site = must_format("%s", owner->name);
    return measure;
}

static struct measure measure_problems(const struct model *model)
{
    struct findings findings = findings_of(model);
    struct measure measure = {.value = findings.problems};
    measure.is_unknown = measure.value == 0 && findings_have(&findings, FINDING_INCONCLUSIVE);
    if (measure.value != 0)
        measure.site = must_format("%s", findings.all.items->summary);
    else if (measure.is_unknown)
        measure.site = doubt_of(&findings);
    findings_free(&findings);
    return measure;
}

struct measure budget_measure(const struct model *model, enum budget budget)
{
    if (budget == BUDGET_LEAK)
        return measure_leaks(model);
    if (budget == BUDGET_RESIDENT)
        return measure_resident(&model->account);
    if (budget == BUDGET_PROBLEMS)
        return measure_problems(model);
    return measure_column(model, budget == BUDGET_PEAK ? FIGURE_BYTES_AT_PEAK : FIGURE_SPILLS);
}
