/* tarn check: holds recordings to memory budgets, and names the site that breaks one. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/load.h"
#include "cli/output.h"
#include "model/sums.h"
#include "output/writers.h"

static bool read_budgets(const char *const *flags, uint64_t *budgets)
{
    const char *spills = flags[BUDGET_SPILLS];
    bool has_any = false;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++)
        has_any |= flags[budget] != NULL;
    if (!has_any) {
        log_line("missing a budget (--max-peak SIZE, --max-resident SIZE, --max-spills N, "
                 "--max-leak SIZE or --no-problems)");
        return false;
    }
    return flag_count("max-spills", spills, &budgets[BUDGET_SPILLS]) &&
           flag_size("max-peak", flags[BUDGET_PEAK], &budgets[BUDGET_PEAK]) &&
           flag_size("max-resident", flags[BUDGET_RESIDENT], &budgets[BUDGET_RESIDENT]) &&
           flag_size("max-leak", flags[BUDGET_LEAK], &budgets[BUDGET_LEAK]);
}

static int judge(const struct model *model, const char *const *flags, const uint64_t *budgets)
{
    if (flags[BUDGET_SPILLS] != NULL &&
        model_count_flagged(model, RECORDING_OBSERVED | RECORDING_GUARDED) != 0) {
        log_line("--max-spills needs a recording made without --observe and --guard");
        return STATUS_FAILED;
    }
    bool kept = true;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++) {
        if (flags[budget] == NULL)
            continue;
        struct measure measure = budget_measure(model, budget);
        print_budget(budget, measure, budgets[budget]);
        kept &= measure.value <= budgets[budget];
        free(measure.site);
    }
    if (model_count_flagged(model, RECORDING_CUT_SHORT) != 0)
        log_line("the recorder gave up early, so only part of the run was checked");
    int status = output_close(stdout, NULL);
    return kept ? status : STATUS_FAILED;
}

static int check(const struct arguments *arguments)
{
    uint64_t budgets[BUDGET_COUNT] = {0};
    if (!read_budgets(arguments->flags, budgets))
        return STATUS_USAGE;
    struct model model = {0};
    int status = model_load(&model, arguments->operands, NULL)
                     ? judge(&model, arguments->flags, budgets)
                     : STATUS_FAILED;
    model_free(&model);
    return status;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .summary = "hold a recording to memory budgets, for CI",
    .usage = "DIR... BUDGET...",
    .description = "Prints a line for each budget. Over any of them, it names the site with the\n"
                   "largest part and exits with 1.\n",
    .example = "  tarn record -o rec -- python smoke_test.py\n"
               "  tarn check rec --max-peak 300M --max-leak 0\n",
    .flags =
        {
            [BUDGET_PEAK] = {"max-peak", "SIZE", "the most live bytes of big buffers"},
            [BUDGET_SPILLS] = {"max-spills", "N", "the most spills"},
            [BUDGET_LEAK] = {"max-leak", "SIZE", "the most that live bytes rise per steady cycle"},
            [BUDGET_RESIDENT] = {"max-resident", "SIZE",
                                 "the most memory in all, without page cache"},
            [BUDGET_PROBLEMS] = {"no-problems", NULL, "fail if the report has anything to fix"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = check,
};
