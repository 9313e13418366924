/* tarn export: writes recordings in the format of another tool. */
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/load.h"
#include "cli/output.h"
#include "output/writers.h"

enum {
    FLAG_FORMAT,
    FLAG_BY,
    FLAG_DOMAIN,
    FLAG_TABLE,
    FLAG_OUTPUT
};

#define KINDS \
    "heap, buffers, small_blocks, python_objects, mappings, arena, pinned, device or other"

/* Returns 0 if the flag names none. */
static unsigned chosen_kinds(const struct arguments *arguments)
{
    if (arguments->flags[FLAG_DOMAIN] == NULL)
        return KIND_BIT(DOMAIN_BUFFERS);
    for (unsigned kind = 0; kind < COUNT_OF(DOMAIN_KIND_NAMES); kind++)
        if (flag_is(arguments, FLAG_DOMAIN, DOMAIN_KIND_NAMES[kind]))
            return KIND_BIT(kind);
    return flag_is(arguments, FLAG_DOMAIN, "heap") ? HEAP_KINDS : 0;
}

static const char *misuse(const struct arguments *arguments)
{
    bool is_pprof = flag_is(arguments, FLAG_FORMAT, "pprof");
    bool to_stdout = arguments->flags[FLAG_OUTPUT] == NULL || flag_is(arguments, FLAG_OUTPUT, "-");
    if (arguments->flags[FLAG_FORMAT] == NULL)
        return "missing --format (pprof, perfetto, folded, csv or pytorch)";
    bool has_stacks = is_pprof || flag_is(arguments, FLAG_FORMAT, "folded");
    if (arguments->flags[FLAG_BY] != NULL && !has_stacks)
        return "--by is for the formats pprof and folded";
    if (arguments->flags[FLAG_DOMAIN] != NULL && !has_stacks)
        return "--domain is for the formats pprof and folded";
    if (arguments->flags[FLAG_DOMAIN] != NULL && flag_is(arguments, FLAG_BY, "account"))
        return "--by account covers every domain (leave --domain out)";
    if (chosen_kinds(arguments) == 0)
        return "--domain is one of " KINDS;
    if (arguments->flags[FLAG_TABLE] != NULL && !flag_is(arguments, FLAG_FORMAT, "csv"))
        return "--table is for the format csv";
    if (!flag_is(arguments, FLAG_FORMAT, "folded") && !flag_is(arguments, FLAG_FORMAT, "csv") &&
        to_stdout && isatty(STDOUT_FILENO))
        return "this format is not text (name a file with -o)";
    return NULL;
}

static unsigned chosen_figure(const struct arguments *arguments)
{
    if (flag_is(arguments, FLAG_BY, "account"))
        return STACK_ACCOUNT_BYTES;
    if (flag_is(arguments, FLAG_BY, "churn"))
        return FIGURE_REQUESTED_BYTES;
    if (flag_is(arguments, FLAG_BY, "live"))
        return FIGURE_LIVE_BYTES;
    return flag_is(arguments, FLAG_BY, "spills") ? FIGURE_SPILLED_BYTES : FIGURE_BYTES_AT_PEAK;
}

static int write_export(struct model *model, const struct arguments *arguments)
{
    if (model->account.scope == ACCOUNT_NONE &&
        (flag_is(arguments, FLAG_BY, "account") || flag_is(arguments, FLAG_TABLE, "account"))) {
        if (model->last_container != 0)
            log_line(
                "each container has an account of its own (name one, as tarn report lists them)");
        else
            log_line("the recording has no readings of its memory (tarn record takes them)");
        return STATUS_FAILED;
    }
    FILE *out = output_open(arguments->flags[FLAG_OUTPUT]);
    if (out == NULL)
        return STATUS_FAILED;
    struct stack_choice choice = {chosen_kinds(arguments), chosen_figure(arguments)};
    bool done = true;
    if (flag_is(arguments, FLAG_FORMAT, "pprof"))
        export_pprof(model, choice, out);
    else if (flag_is(arguments, FLAG_FORMAT, "folded"))
        export_folded(model, choice, out);
    else if (flag_is(arguments, FLAG_FORMAT, "perfetto"))
        done = export_perfetto(model, out);
    else if (flag_is(arguments, FLAG_FORMAT, "pytorch"))
        done = export_snapshot(model, out);
    else if (flag_is(arguments, FLAG_TABLE, "sites"))
        export_csv_sites(model, out);
    else if (flag_is(arguments, FLAG_TABLE, "types"))
        export_csv_types(model, out);
    else if (flag_is(arguments, FLAG_TABLE, "domains"))
        export_csv_domains(model, out);
    else if (flag_is(arguments, FLAG_TABLE, "account"))
        export_csv_account(model, out);
    else if (flag_is(arguments, FLAG_TABLE, "allocations"))
        done = export_csv_allocations(model, out);
    else
        done = export_csv_buffers(model, out);
    return done ? output_close(out, arguments->flags[FLAG_OUTPUT]) : output_abandon(out);
}

static int export_recordings(const struct arguments *arguments)
{
    const char *problem = misuse(arguments);
    if (problem != NULL) {
        log_line("%s", problem);
        return STATUS_USAGE;
    }
    if (!output_is_possible(arguments->flags[FLAG_OUTPUT]))
        return STATUS_FAILED;
    struct fleet fleet = {0};
    struct model model = {0};
    int status = STATUS_FAILED;
    if (fleet_find(&fleet, arguments->operands) && model_load_sums(&model, &fleet))
        status = write_export(&model, arguments);
    model_free(&model);
    fleet_free(&fleet);
    return status;
}

const struct command EXPORT_COMMAND = {
    .name = "export",
    .summary = "write a recording for pprof, Perfetto, a flame graph or a spreadsheet",
    .usage = "DIR... --format pprof|perfetto|folded|csv|pytorch [-o FILE]",
    .description =
        "pprof and folded give each site's stack with its bytes, or with --by account the owners\n"
        "of all memory. perfetto gives every allocation as a slice in time, under counters of the\n"
        "levels. csv gives a row per buffer, site, type, allocation, domain's site or owner.\n"
        "pytorch gives the GPU memory of one process, for PyTorch's memory viewer.\n"
        "A KIND is buffers, small_blocks, python_objects, heap (those three), mappings, arena,\n"
        "pinned, device or other.\n",
    .example = "  tarn export rec --format pprof -o rec.pb.gz && pprof -top rec.pb.gz\n"
               "  tarn export rec --format folded --by churn | flamegraph.pl >churn.svg\n"
               "  tarn export rec --format folded --domain heap --by live\n",
    .flags =
        {
            [FLAG_FORMAT] = {"format", "pprof|perfetto|folded|csv|pytorch", "the format to write"},
            [FLAG_BY] = {"by", "peak|churn|live|spills|account",
                         "the bytes that folded counts, and pprof first (peak)"},
            [FLAG_DOMAIN] = {"domain", "KIND", "the allocations of pprof and folded (buffers)"},
            [FLAG_TABLE] = {"table", "buffers|sites|types|allocations|domains|account",
                            "the rows of csv (buffers)"},
            [FLAG_OUTPUT] = {"output", "FILE", "write to this file instead of stdout"},
        },
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = export_recordings,
};
