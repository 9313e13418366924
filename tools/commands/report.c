/* tarn report: analyses recordings and hands the result to a writer. */
#include <string.h>

#include "cli/output.h"
#include "commands/commands.h"
#include "html/html.h"
#include "report/json.h"
#include "report/load.h"
#include "report/summary.h"

enum {
    FLAG_FORMAT,
    FLAG_OUTPUT
};

static int write_report(const struct analysis *analysis, struct timelines *timelines,
                        const char *format, const char *path)
{
    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    bool done = true;
    if (strcmp(format, "html") == 0)
        done = report_write_html(analysis, timelines, out);
    else if (strcmp(format, "json") == 0)
        report_write_json(analysis, out);
    else
        report_write_text(analysis, out);
    return done ? output_close(out, path) : output_abandon(out);
}

static int report(const struct arguments *arguments)
{
    if (!output_is_possible(arguments->flags[FLAG_OUTPUT]))
        return STATUS_FAILED;
    struct analysis analysis = {0};
    struct timelines timelines = {0};
    const char *format = arguments->flags[FLAG_FORMAT] ? arguments->flags[FLAG_FORMAT] : "text";
    if (strcmp(format, "html") == 0)
        timelines_attach(&timelines, &analysis);
    int status = STATUS_FAILED;
    if (analysis_load(&analysis, arguments->operands))
        status = write_report(&analysis, &timelines, format, arguments->flags[FLAG_OUTPUT]);
    timelines_free(&timelines);
    analysis_free(&analysis);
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
