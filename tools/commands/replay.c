/* tarn replay: predicts the counters of a recorded program under other settings. */

#include "replay/replay.h"
#include "base/arith.h"
#include "cli/output.h"
#include "cli/plan_file.h"
#include "commands/commands.h"
#include "reader/folder.h"
#include "util/cells.h"

enum {
    FLAG_FORMAT
};

struct replays {
    struct changes changes;
    struct counters sum;
    size_t processes;
    bool all_exact;
    bool refused;
};

static const uint64_t *if_typed(const struct arguments *arguments, const uint64_t *option)
{
    for (size_t row = 0; OPTION_TABLE[row].name != NULL; row++) {
        if ((const char *)&arguments->options + OPTION_TABLE[row].field == (const char *)option)
            return arguments->settings[row] != NULL ? option : NULL;
    }
    return NULL;
}

static bool add_process(struct reader *reader, void *context)
{
    struct replays *replays = context;
    struct prediction prediction = replay_all(reader, &replays->changes);
    const uint64_t *threshold = replays->changes.threshold;
    replays->refused = threshold != NULL && *threshold < prediction.recorded_threshold;
    if (replays->refused)
        say("%s holds only buffers from %s; record again to try a lower --threshold",
            reader_name(reader), size_text(prediction.recorded_threshold).text);
    counters_add(&replays->sum, &prediction.counters);
    replays->processes++;
    replays->all_exact &= prediction.is_exact;
    return !replays->refused;
}

static void print_json(const struct replays *replays)
{
    printf("{\n  \"exact\": %s", replays->all_exact ? "true" : "false");
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        printf(",\n  \"%s\": %zu", COUNTER_KEYS[counter],
               min_size(replays->sum.of[counter], INT64_MAX));
    puts("\n}");
}

static void print_text(const struct replays *replays)
{
    const uint64_t *of = replays->sum.of;
    printf("Replay    %zu process%s, %s\n", replays->processes, plural(replays->processes, "es"),
           replays->all_exact ? "exactly as recorded" : "predicted");
    printf("Peak      %s live, in a footprint of %s\n", size_text(of[COUNTER_PEAK_LIVE_BYTES]).text,
           size_text(of[COUNTER_PEAK_FOOTPRINT_BYTES]).text);
    printf("Traffic   %s gets of %s in all, %s reclaims, %s released\n",
           count_cell(of[COUNTER_GETS]).text, size_text(of[COUNTER_REQUESTED_BYTES]).text,
           count_cell(of[COUNTER_RECLAIMS]).text, size_text(of[COUNTER_RELEASED_BYTES]).text);
    printf("Routes    %s pool hits, %s workspace hits, %s growths, %s spills (%s)\n",
           count_cell(of[COUNTER_POOL_HITS]).text, count_cell(of[COUNTER_WORKSPACE_HITS]).text,
           count_cell(of[COUNTER_GROWTHS]).text, count_cell(of[COUNTER_SPILLS]).text,
           size_text(of[COUNTER_SPILLED_BYTES]).text);
    if (of[COUNTER_PLANNED_GETS] != 0 || of[COUNTER_STALE_PLANS] != 0)
        printf("Plan      %s of the bytes followed its steps%s\n",
               share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text,
               of[COUNTER_STALE_PLANS] != 0 ? "; it is stale" : "");
}

static int replay(const struct arguments *arguments)
{
    static struct plan plan;
    const struct options *options = &arguments->options;
    if (options->plan != NULL && !plan_file_read(options->plan, &plan))
        return STATUS_FAILED;
    struct replays replays = {
        .changes = {if_typed(arguments, &options->threshold),
                    if_typed(arguments, &options->reserve), if_typed(arguments, &options->limit),
                    if_typed(arguments, &options->decay), options->plan != NULL ? &plan : NULL},
        .all_exact = true,
    };
    if (!recordings_visit(arguments->operands, add_process, &replays, NULL))
        return replays.refused ? STATUS_USAGE : STATUS_FAILED;

    if (flag_is(arguments, FLAG_FORMAT, "json"))
        print_json(&replays);
    else
        print_text(&replays);
    return output_close(stdout, NULL);
}

const struct command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "predict a recorded program's counters under other settings",
    .usage = "DIR... [OPTION...] [--format text|json]",
    .description =
        "Runs a recording through the router that tarn run uses, without touching any memory.\n"
        "Settings that you leave out stay as recorded; with none, the counters are the run's.\n"
        "For a recording made with --observe, it shows what tarn would do.\n",
    .example = "  tarn replay rec --limit 200M\n"
               "  tarn replay rec --plan serve.plan --format json\n",
    .scope = SCOPE_REPLAY,
    .flags = {[FLAG_FORMAT] = {"format", "text|json", "the kind of output (text)"}},
    .operand = "a recording",
    .max_operands = ANY_NUMBER,
    .main = replay,
};
