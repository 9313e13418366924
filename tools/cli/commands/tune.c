/* tarn tune: writes a plan, headed by what replay predicts for it. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "model/sums.h"
#include "output/writers.h"
#include "passes/account/account.h"
#include "passes/recordings.h"
#include "passes/symbols/stored.h"
#include "passes/symbols/symbols.h"
#include "util/cells.h"
#include "util/words.h"

enum {
    FLAG_LIMIT,
    FLAG_OUTPUT
};

/* Only the account tells how much of the buffers was touched. */
static uint64_t measure_untouched(struct model *model)
{
    if (model->readings.all.count == 0)
        return 0;
    stored_names_load(model);
    symbols_resolve(&model->sites, false);
    account_build(model);
    return untouched_in(&model->account);
}

static bool tune_recordings(char *const *operands, uint64_t limit, struct tune_result *result)
{
    log_drop_repeats();
    struct fleet fleet = {0};
    struct model model = {0};
    bool done = fleet_find(&fleet, operands) && model_read_fleet(&model, &fleet);
    if (done && model_count_flagged(&model, RECORDING_ATTACHED) != 0) {
        log_line("a plan needs the program's start, which a recording by --pid lacks (use tarn "
                 "record -- COMMAND)");
        done = false;
    }
    uint64_t untouched = done ? measure_untouched(&model) : 0;
    for (size_t index = 0; done && fleet.members.count > 1 && index < fleet.members.count;
         index++) {
        struct model one = {0};
        done = model_read_member(&one, &fleet.members.items[index], NULL);
        untouched = max_size(untouched, done ? measure_untouched(&one) : 0);
        model_free(&one);
    }
    fleet_free(&fleet);
    done = done && tune_model(&model, limit, untouched, result);
    if (done && !result->tuning.has_buffers && model.objects.all.count == 0) {
        log_line("%s holds no buffer to make a plan from; record again with a lower --threshold",
                 operands[0]);
        done = false;
    }
    model_free(&model);
    return done;
}

static int tune(const struct arguments *arguments)
{
    static struct tune_result result;
    uint64_t limit = TARN_NO_LIMIT;
    if (!flag_size("limit", arguments->flags[FLAG_LIMIT], &limit))
        return STATUS_USAGE;
    const char *path = arguments->flags[FLAG_OUTPUT];
    if (!output_is_possible(path) || !tune_recordings(arguments->operands, limit, &result))
        return STATUS_FAILED;

    log_doubts(&result);

    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    write_plan(out, &result);
    bool to_file = out != stdout;
    int status = output_close(out, path);
    if (status != STATUS_DONE || !to_file)
        return status;
    explain_tuning(stdout, "", &result);
    char *typed = shell_path(path);
    print_fitted(stdout, SIZE_MAX, "Use it with: tarn run --plan %s -- COMMAND", typed);
    free(typed);
    return output_close(stdout, NULL);
}

const struct command TUNE_COMMAND = {
    .name = "tune",
    .summary = "write a plan from recordings: reserves, and a place for each buffer",
    .usage = "DIR... [--limit SIZE] [-o FILE]",
    .description =
        "Writes a plan that you can edit: the reserves, and offsets for the buffers of a sequence\n"
        "that repeats. Under it, a matching process touches its memory before the first request\n"
        "and keeps it while idle. Checks the plan by replay, and says what it gains and whether "
        "it\n"
        "raises the peak. Also predicts the spills at each limit and a container's limit.\n",
    .example = "  tarn tune rec -o serve.plan\n"
               "  tarn run --plan serve.plan -- python serve.py\n",
    .flags =
        {
            [FLAG_LIMIT] = {"limit", "SIZE", "keep the workspace within this; the rest spills"},
            [FLAG_OUTPUT] = {"output", "FILE", "write the plan to this file instead of stdout"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = tune,
};
