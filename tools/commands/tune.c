/* tarn tune: writes a plan, headed by what replay predicts for it. */
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "commands/commands.h"
#include "tune/explain.h"
#include "util/cells.h"
#include "util/words.h"

enum {
    FLAG_LIMIT,
    FLAG_OUTPUT
};

static int tune(const struct arguments *arguments)
{
    static struct tuning tuning;
    uint64_t limit = TARN_NO_LIMIT;
    if (!flag_size("limit", arguments->flags[FLAG_LIMIT], &limit))
        return STATUS_USAGE;
    const char *path = arguments->flags[FLAG_OUTPUT];
    if (!output_is_possible(path) || !tune_recordings(arguments->operands, limit, &tuning))
        return STATUS_FAILED;

    explain_doubts(&tuning);

    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    static char lines[PLAN_MAX_SIZE];
    struct text text = TEXT_OVER(lines);
    plan_format(&tuning.plan, &text);
    plan_format_own(&tuning.plan, &text);
    plan_format_steps(&tuning.plan, &text);
    fputs(
        "# A plan for tarn run --plan. It is advice: an edit can cost speed, never correctness.\n",
        out);
    explain_tuning(out, "# ", &tuning);
    fputc('\n', out);
    fputs(lines, out);

    bool to_file = out != stdout;
    int status = output_close(out, path);
    if (status != STATUS_DONE || !to_file)
        return status;
    explain_tuning(stdout, "", &tuning);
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
        "and keeps it while idle. Also predicts the footprint, the spills at each limit and a\n"
        "container's limit.\n",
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
