/* tarn report: builds the model of recordings and hands it to a writer. */
#include "cli/commands/commands.h"
#include "cli/load.h"
#include "cli/output.h"
#include "model/sums.h"
#include "output/writers.h"
#include "reader/folder.h"

enum {
    FLAG_FORMAT,
    FLAG_OUTPUT
};

static bool write_html(const struct model *model, struct timelines *timelines, FILE *out)
{
    const struct process *largest = model_largest(model);
    struct event_log log = recording_log(largest->file, largest->events);
    struct curve curve;
    if (!curve_measure(&log, NULL, &curve))
        return false;
    report_write_html(model, timelines, &curve, out);
    return true;
}

static int write_report(const struct model *model, struct timelines *timelines,
                        const struct arguments *arguments)
{
    FILE *out = output_open(arguments->flags[FLAG_OUTPUT]);
    if (out == NULL)
        return STATUS_FAILED;
    if (flag_is(arguments, FLAG_FORMAT, "json"))
        report_write_json(model, out);
    else if (!flag_is(arguments, FLAG_FORMAT, "html"))
        report_write_text(model, out);
    else if (!write_html(model, timelines, out))
        return output_abandon(out);
    return output_close(out, arguments->flags[FLAG_OUTPUT]);
}

static int report(const struct arguments *arguments)
{
    if (!output_is_possible(arguments->flags[FLAG_OUTPUT]))
        return STATUS_FAILED;
    struct model model = {0};
    struct timelines timelines;
    struct observer observer = timelines_open(&timelines, &model);
    int status = STATUS_FAILED;
    if (model_load(&model, arguments->operands,
                   flag_is(arguments, FLAG_FORMAT, "html") ? &observer : NULL))
        status = write_report(&model, &timelines, arguments);
    timelines_free(&timelines);
    model_free(&model);
    return status;
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .summary = "show where a recording's memory went",
    .usage = "DIR... [--format text|json|html] [-o FILE]",
    .description =
        "Shows the totals, the peak, the routes, and the sites and types that matter most.\n"
        "The text fits on one screen; the JSON lists every site with its frames, and every type.\n"
        "The HTML is one file with a timeline, a map and flame graphs, and works offline.\n"
        "A DIR may also be one process's .tarn file.\n",
    .example = "  tarn report rec\n"
               "  tarn report rec --format html -o rec.html\n"
               "  tarn report rec --format json | jq '.sites[0].frames'\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json|html", "the kind of report (text)"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = report,
};
