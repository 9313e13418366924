/* tarn replay: predicts the counters of a recorded program under other settings. */

#include "plan/replay/replay.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/plan_file.h"
#include "output/writers.h"
#include "reader/folder.h"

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

static bool add_process(struct event_source *source, void *context)
{
    struct replays *replays = context;
    struct prediction prediction = replay_all(source, &replays->changes);
    const uint64_t *threshold = replays->changes.threshold;
    replays->refused = threshold != NULL && *threshold < prediction.recorded_threshold;
    if (replays->refused)
        log_line("%s holds only buffers from %s; record again to try a lower --threshold",
                 source->name, size_text(prediction.recorded_threshold).text);
    counters_add(&replays->sum, &prediction.counters);
    replays->processes++;
    replays->all_exact &= prediction.is_exact;
    return !replays->refused;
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
        print_replay_json(&replays.sum, replays.all_exact);
    else
        print_replay_text(&replays.sum, replays.processes, replays.all_exact);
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
