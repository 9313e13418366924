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

static struct measure measure_leaks(const struct model *model)
{
    struct findings findings = findings_of(model);
    struct measure measure = {.value = findings_leak_per_cycle(&findings)};
    for (size_t index = 0; index < findings.all.count; index++) {
        const struct finding *finding = &findings.all.items[index];
        if (finding->kind == FINDING_LEAK && finding->bytes_per_cycle > measure.site_value) {
            free(measure.site);
            measure.site = site_label(finding->site);
            measure.site_value = finding->bytes_per_cycle;
        }
    }
    findings_free(&findings);
    return measure;
}

struct measure budget_measure(const struct model *model, enum budget budget)
{
    if (budget == BUDGET_LEAK)
        return leaks_can_show(model) ? measure_leaks(model) : (struct measure){.is_unknown = true};
    return measure_column(model, budget == BUDGET_PEAK ? FIGURE_BYTES_AT_PEAK : FIGURE_SPILLS);
}
