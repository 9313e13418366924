/* tarn check: holds recordings to memory budgets, and names the site that breaks one. */
#include <stdlib.h>

#include "analysis/rows.h"
#include "analysis/sums.h"
#include "cli/output.h"
#include "commands/commands.h"
#include "findings/findings.h"
#include "report/changes.h"
#include "report/load.h"
#include "util/cells.h"
#include "util/terminal.h"

enum budget {
    BUDGET_PEAK,
    BUDGET_SPILLS,
    BUDGET_LEAK,
    BUDGET_COUNT
};

struct measure {
    uint64_t value;
    uint64_t site_value;
    char *site; /* the largest part's label, or NULL */
};

static struct measure measure_column(const struct analysis *analysis, unsigned column)
{
    struct rows rows = rows_of_sites(&analysis->sites, column);
    struct measure measure = {.value = rows.total};
    if (rows.all.count != 0) {
        measure.site_value = rows.all.items->of[column];
        measure.site = must_format("%s", rows.all.items->label);
    }
    rows_free(&rows);
    return measure;
}

static struct measure measure_leaks(const struct analysis *analysis)
{
    struct findings findings = findings_of(analysis);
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

/* Sizes are rounded, unless that would make two different ones read the same. */
static struct cell amount_cell(enum budget budget, uint64_t amount, uint64_t other)
{
    struct cell cell = count_cell(amount);
    if (budget == BUDGET_SPILLS)
        return cell;
    if (amount != other && distance(amount, other) <= amount / 100)
        snprintf(cell.text, sizeof cell.text, "%lu B", amount);
    else
        snprintf(cell.text, sizeof cell.text, "%s", size_text(amount).text);
    return cell;
}

static bool keeps_budget(const struct analysis *analysis, enum budget budget, uint64_t most)
{
    static const char *const SUBJECTS[] = {"peak of live bytes", "spills", "leak per cycle"};
    if (budget == BUDGET_LEAK && !leaks_can_show(analysis)) {
        printf("none  %s: too few cycles to tell (a leak needs six that last to the end)\n",
               SUBJECTS[budget]);
        return true;
    }
    struct measure measure =
        budget == BUDGET_LEAK
            ? measure_leaks(analysis)
            : measure_column(analysis,
                             budget == BUDGET_PEAK ? FIGURE_BYTES_AT_PEAK : FIGURE_SPILLS);
    bool kept = measure.value <= most;
    set_colour(stdout, kept ? COLOUR_GREEN : COLOUR_RED);
    fputs(kept ? "ok    " : "OVER  ", stdout);
    set_colour(stdout, COLOUR_PLAIN);
    printf("%s: %s, with a budget of %s\n", SUBJECTS[budget],
           amount_cell(budget, measure.value, most).text,
           amount_cell(budget, most, measure.value).text);
    if (!kept)
        print_fitted(stdout, SIZE_MAX, "      %s from %s",
                     amount_cell(budget, measure.site_value, 0).text, measure.site);
    free(measure.site);
    return kept;
}

static bool read_budgets(const char *const *flags, uint64_t *budgets)
{
    const char *spills = flags[BUDGET_SPILLS];
    if (flags[BUDGET_PEAK] == NULL && spills == NULL && flags[BUDGET_LEAK] == NULL) {
        say("missing a budget (--max-peak SIZE, --max-spills N or --max-leak SIZE)");
        return false;
    }
    return flag_count("max-spills", spills, &budgets[BUDGET_SPILLS]) &&
           flag_size("max-peak", flags[BUDGET_PEAK], &budgets[BUDGET_PEAK]) &&
           flag_size("max-leak", flags[BUDGET_LEAK], &budgets[BUDGET_LEAK]);
}

static int judge(const struct analysis *analysis, const char *const *flags, const uint64_t *budgets)
{
    if (flags[BUDGET_SPILLS] != NULL &&
        analysis_count_flagged(analysis, RECORDING_OBSERVED | RECORDING_GUARDED) != 0) {
        say("--max-spills needs a recording made without --observe and --guard");
        return STATUS_FAILED;
    }
    bool kept = true;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++)
        if (flags[budget] != NULL)
            kept &= keeps_budget(analysis, budget, budgets[budget]);
    if (analysis_count_flagged(analysis, RECORDING_CUT_SHORT) != 0)
        say("the recorder gave up early, so only part of the run was checked");
    int status = output_close(stdout, NULL);
    return kept ? status : STATUS_FAILED;
}

static int check(const struct arguments *arguments)
{
    uint64_t budgets[BUDGET_COUNT] = {0};
    if (!read_budgets(arguments->flags, budgets))
        return STATUS_USAGE;
    struct analysis analysis = {0};
    int status = analysis_load(&analysis, arguments->operands)
                     ? judge(&analysis, arguments->flags, budgets)
                     : STATUS_FAILED;
    analysis_free(&analysis);
    return status;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .summary = "hold a recording to memory budgets, for CI",
    .usage = "DIR... [--max-peak SIZE] [--max-spills N] [--max-leak SIZE]",
    .description = "Prints a line for each budget. Over any of them, it names the site with the\n"
                   "largest part and exits with 1.\n",
    .example = "  tarn record -o rec -- python smoke_test.py\n"
               "  tarn check rec --max-peak 300M --max-leak 0\n",
    .flags =
        {
            [BUDGET_PEAK] = {"max-peak", "SIZE", "the most live bytes at any time"},
            [BUDGET_SPILLS] = {"max-spills", "N", "the most spills"},
            [BUDGET_LEAK] = {"max-leak", "SIZE", "the most that live bytes rise per steady cycle"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = check,
};
