/* tarn diff: what changed between two recordings. */
#include "cli/commands/commands.h"
#include "cli/load.h"
#include "cli/output.h"
#include "findings/findings.h"
#include "output/writers.h"

enum {
    FLAG_FORMAT,
    FLAG_OUTPUT
};

static int compare(const struct model sides[2], bool as_json, const char *path)
{
    FILE *out = output_open(path);
    if (out == NULL)
        return STATUS_FAILED;
    struct comparison comparison = comparison_of(sides);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        struct findings findings = findings_of(&sides[side]);
        comparison.totals[side][TOTAL_LEAK] = findings_leak_per_cycle(&findings);
        findings_free(&findings);
    }
    if (as_json)
        write_diff_json(out, &comparison);
    else
        write_diff_text(out, &comparison);
    const enum account_scope *scopes = comparison.account.scopes;
    if ((scopes[BEFORE] > ACCOUNT_SAMPLE) != (scopes[AFTER] > ACCOUNT_SAMPLE))
        log_line(
            "the %s recording has no readings of its memory, so only allocations were compared",
            scopes[BEFORE] > ACCOUNT_SAMPLE ? "second" : "first");
    comparison_free(&comparison);
    return output_close(out, path);
}

static bool load_side(struct model *model, char *operand)
{
    struct fleet fleet = {0};
    bool done = fleet_find(&fleet, (char *[]){operand, NULL});
    if (fleet.members.count > 1)
        log_line("%s holds %zu containers, so only the latest is compared: %s", operand,
                 fleet.members.count, fleet_latest(&fleet)->name);
    done = done && model_load_member(model, &fleet, fleet_latest(&fleet), NULL);
    fleet_free(&fleet);
    return done;
}

static int diff(const struct arguments *arguments)
{
    if (arguments->operand_count != 2) {
        log_line("missing a second recording (usage: tarn diff %s)", DIFF_COMMAND.usage);
        return STATUS_USAGE;
    }
    if (!output_is_possible(arguments->flags[FLAG_OUTPUT]))
        return STATUS_FAILED;
    struct model sides[2] = {0};
    int status = STATUS_FAILED;
    if (load_side(&sides[BEFORE], arguments->operands[BEFORE]) &&
        load_side(&sides[AFTER], arguments->operands[AFTER]))
        status =
            compare(sides, flag_is(arguments, FLAG_FORMAT, "json"), arguments->flags[FLAG_OUTPUT]);
    model_free(&sides[BEFORE]);
    model_free(&sides[AFTER]);
    return status;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .summary = "show what changed between two recordings",
    .usage = "DIR DIR [--format text|json] [-o FILE]",
    .description =
        "Compares the memory by owner, the totals, the call sites and the types. Sites match by\n"
        "name, so addresses and lines may move. If you rebuild in place, run tarn resolve on the\n"
        "first recording before.\n",
    .example = "  tarn diff before after\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "text|json", "the kind of output (text)"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .operand = "two recordings",
    .max_operands = 2,
    .main = diff,
};
