/* tarn report: builds the model of recordings and hands it to a writer. */
#include <string.h>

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

struct report {
    struct fleet fleet;
    struct ranking ranking; /* empty for one container */
    json_t *findings;       /* of all that it has */
    struct model model;     /* of the one container, or of the ranking's first */
    struct timelines timelines;
};

/* One model at a time, so that a fleet takes little more memory than its largest container. */
static bool rank_members(struct report *report)
{
    bool done = true;
    for (size_t index = 0; done && index < report->fleet.members.count; index++) {
        const struct fleet_member *member = &report->fleet.members.items[index];
        struct model model = {0};
        done = model_load_member(&model, &report->fleet, member, NULL);
        if (done) {
            struct findings findings = findings_of(&model);
            ranking_add(&report->ranking, member->name, &model, &findings);
            fleet_add_findings(report->findings, &findings, member->name);
            findings_free(&findings);
        }
        model_free(&model);
    }
    ranking_judge(&report->ranking);
    return done;
}

static bool load(struct report *report, char *const *operands, const struct observer *observer)
{
    if (!fleet_find(&report->fleet, operands) ||
        (report->fleet.members.count > 1 && !rank_members(report)))
        return false;
    const struct fleet_member *member = report->fleet.members.items;
    while (report->ranking.all.count != 0 &&
           strcmp(member->name, report->ranking.all.items->name) != 0)
        member++;
    return model_load_member(&report->model, &report->fleet, member, observer);
}

static bool write_html(struct report *report, FILE *out)
{
    const struct process *largest = model_largest(&report->model);
    struct event_log log = recording_log(largest->file, largest->events);
    struct curve curve;
    if (!curve_measure(&log, NULL, &curve))
        return false;
    fleet_write_html(report->ranking.all.count != 0 ? &report->ranking : NULL, &report->model,
                     &report->timelines, &curve, out);
    return true;
}

static bool write_json(const struct report *report, FILE *out)
{
    if (report->ranking.all.count == 0) {
        report_write_json(&report->model, out);
        return true;
    }
    struct model sums = {0};
    bool done = model_load_sums(&sums, &report->fleet);
    if (done)
        fleet_write_json(&report->ranking, &report->model, &sums, json_incref(report->findings),
                         out);
    model_free(&sums);
    return done;
}

static bool write_text(const struct report *report, FILE *out)
{
    if (report->ranking.all.count != 0)
        fleet_write_text(&report->ranking, out);
    report_write_text(&report->model, out);
    return true;
}

static int write_report(struct report *report, const struct arguments *arguments)
{
    FILE *out = output_open(arguments->flags[FLAG_OUTPUT]);
    if (out == NULL)
        return STATUS_FAILED;
    bool done = flag_is(arguments, FLAG_FORMAT, "json")   ? write_json(report, out)
                : flag_is(arguments, FLAG_FORMAT, "html") ? write_html(report, out)
                                                          : write_text(report, out);
    return done ? output_close(out, arguments->flags[FLAG_OUTPUT]) : output_abandon(out);
}

static int report_on(const struct arguments *arguments)
{
    if (!output_is_possible(arguments->flags[FLAG_OUTPUT]))
        return STATUS_FAILED;
    log_drop_repeats();
    struct report report = {.findings = json_array()};
    struct observer observer = timelines_open(&report.timelines, &report.model);
    int status = STATUS_FAILED;
    if (load(&report, arguments->operands,
             flag_is(arguments, FLAG_FORMAT, "html") ? &observer : NULL))
        status = write_report(&report, arguments);
    timelines_free(&report.timelines);
    model_free(&report.model);
    json_decref(report.findings);
    ranking_free(&report.ranking);
    fleet_free(&report.fleet);
    return status;
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .summary = "show where a recording's memory went",
    .usage = "DIR... [--format text|json|html] [-o FILE]",
    .description =
        "Explains leaks, OOM kills and peaks, and shows who owns all the memory.\n"
        "The text fits on one screen; the JSON lists every call site with its frames, and every "
        "type.\n"
        "The HTML is one file with a timeline, a map and flame graphs, and works offline.\n"
        "A DIR may also be one process's .tarn file. With several containers, in folders of their\n"
        "own or in one, it compares them and names the outlier. DIR#2 is the second in a folder.\n",
    .example = "  tarn report rec\n"
               "  tarn report hosts/*\n"
               "  tarn report rec --format html -o rec.html\n"
               "  tarn report rec --format json | jq '.sites[0].frames'\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json|html", "the kind of report (text)"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = report_on,
};
