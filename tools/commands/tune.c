/* tarn tune: writes a plan, headed by what replay predicts for it. */
#include <string.h>

#include "cli/output.h"
#include "commands/commands.h"
#include "report/layout.h"
#include "tune/tuner.h"

enum {
    FLAG_LIMIT,
    FLAG_OUTPUT
};

static void print_row(FILE *out, const char *prefix, const char *title, const struct counters *row)
{
    fprintf(out, "%s%-16s%12s%10s%10s\n", prefix, title,
            size_text(row->of[COUNTER_PEAK_FOOTPRINT_BYTES]).text,
            count_cell(row->of[COUNTER_GROWTHS]).text, count_cell(row->of[COUNTER_SPILLS]).text);
}

static void print_prediction(FILE *out, const char *prefix, const struct tuning *tuning)
{
    fprintf(out, "%sThe plan matches %zu of %zu recorded process%s, with %s live at the peak.\n",
            prefix, tuning->matching, tuning->processes, tuning->processes == 1 ? "" : "es",
            size_text(tuning->after.of[COUNTER_PEAK_LIVE_BYTES]).text);
    fprintf(out, "%s%-16s%12s%10s%10s\n", prefix, "By replay", "footprint", "growths", "spills");
    print_row(out, prefix, "without a plan", &tuning->before);
    print_row(out, prefix, "with this plan", &tuning->after);
}

static int tune(const struct arguments *arguments)
{
    static struct tuning tuning;
    uint64_t limit = TARN_NO_LIMIT;
    if (!flag_size("limit", arguments->flags[FLAG_LIMIT], &limit))
        return STATUS_USAGE;
    if (!tune_recordings(arguments->operands, limit, &tuning))
        return STATUS_FAILED;

    const char *path = arguments->flags[FLAG_OUTPUT];
    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    static char lines[PLAN_MAX_SIZE];
    struct text text = TEXT_OVER(lines);
    plan_format(&tuning.plan, &text);
    fputs(
        "# A plan for tarn run --plan. It is advice: an edit can cost speed, never correctness.\n",
        out);
    print_prediction(out, "# ", &tuning);
    fputs(lines, out);

    bool to_file = out != stdout;
    int status = output_close(out, path);
    if (status != STATUS_DONE || !to_file)
        return status;
    print_prediction(stdout, "", &tuning);
    print_fitted(stdout, SIZE_MAX, "Use it with: tarn run --plan %s -- COMMAND", path);
    return output_close(stdout, NULL);
}

const struct command TUNE_COMMAND = {
    .name = "tune",
    .summary = "write a plan, with reserves sized from recordings",
    .usage = "DIR... [--limit SIZE] [-o FILE]",
    .description =
        "Sizes the workspace's reserve and the pool's from recordings, and writes them as a plan\n"
        "that you can edit. Under it, a matching process touches its memory before the first\n"
        "request and keeps it while idle.\n",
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
