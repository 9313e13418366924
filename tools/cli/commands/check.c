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

struct tally {
    struct measure worst[BUDGET_COUNT];
    const char *containers[BUDGET_COUNT]; /* that of each; NULL for a budget that was not given */
    size_t over[BUDGET_COUNT];
    bool is_cut_short;
};

/* A budget that is broken comes before one that could not be checked, and that before one kept. */
static bool is_worse(struct measure one, struct measure other, uint64_t most)
{
    if (one.value > most || other.value > most || one.is_unknown == other.is_unknown)
        return one.value > other.value;
    return one.is_unknown;
}

static bool add_container(struct tally *tally, const struct model *model, const char *name,
                          const char *const *flags, const uint64_t *budgets)
{
    if (flags[BUDGET_SPILLS] != NULL &&
        model_count_flagged(model, RECORDING_OBSERVED | RECORDING_GUARDED) != 0) {
        log_line("--max-spills needs a recording made without --observe and --guard");
        return false;
    }
    tally->is_cut_short |= model_count_flagged(model, RECORDING_CUT_SHORT) != 0;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++) {
        if (flags[budget] == NULL)
            continue;
        struct measure measure = budget_measure(model, budget);
        tally->over[budget] += measure.value > budgets[budget];
        if (tally->containers[budget] == NULL ||
            is_worse(measure, tally->worst[budget], budgets[budget])) {
            free(tally->worst[budget].site);
            tally->worst[budget] = measure;
            tally->containers[budget] = name;
        } else {
            free(measure.site);
        }
    }
    return true;
}

static int print_tally(const struct tally *tally, size_t count, const uint64_t *budgets)
{
    bool kept = true;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++) {
        if (tally->containers[budget] == NULL)
            continue;
        print_budget(budget, tally->worst[budget], budgets[budget]);
        if (count > 1)
            print_budget_container(tally->containers[budget], tally->over[budget], count);
        kept &= tally->over[budget] == 0;
    }
    if (tally->is_cut_short)
        log_line("the recorder gave up early, so only part of the run was checked");
    int status = output_close(stdout, NULL);
    return kept ? status : STATUS_FAILED;
}

static int check(const struct arguments *arguments)
{
    uint64_t budgets[BUDGET_COUNT] = {0};
    if (!read_budgets(arguments->flags, budgets))
        return STATUS_USAGE;
    log_drop_repeats();
    struct fleet fleet = {0};
    struct tally tally = {0};
    bool done = fleet_find(&fleet, arguments->operands);
    for (size_t index = 0; done && index < fleet.members.count; index++) {
        const struct fleet_member *member = &fleet.members.items[index];
        struct model model = {0};
        done = model_load_member(&model, &fleet, member, NULL) &&
               add_container(&tally, &model, member->name, arguments->flags, budgets);
        model_free(&model);
    }
    int status = done ? print_tally(&tally, fleet.members.count, budgets) : STATUS_FAILED;
    for (enum budget budget = 0; budget < BUDGET_COUNT; budget++)
        free(tally.worst[budget].site);
    fleet_free(&fleet);
    return status;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .summary = "hold a recording to memory budgets, for CI",
    .usage = "DIR... BUDGET...",
    .description =
        "Prints a line for each budget. Over any of them, it names the line with the\n"
        "largest part and exits with 1. Each container is held to the budgets by itself.\n",
    .example = "  tarn record -o rec -- python smoke_test.py\n"
               "  tarn check rec --max-peak 300M --max-leak 0\n",
    .flags =
        {
            [BUDGET_PEAK] = {"max-peak", "SIZE", "the most bytes of big buffers in use"},
            [BUDGET_SPILLS] = {"max-spills", "N", "the most allocations that miss --limit"},
            [BUDGET_LEAK] = {"max-leak", "SIZE", "the most that may leak per request"},
            [BUDGET_RESIDENT] = {"max-resident", "SIZE",
                                 "the most RSS in all, with shared pages once"},
            [BUDGET_PROBLEMS] = {"no-problems", NULL, "fail if the report has anything to fix"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = check,
};
