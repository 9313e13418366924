/* tarn run: becomes the command, with the interposer preloaded. */
#include "cli/commands/commands.h"
#include "cli/launch/launch.h"

static int run(const struct arguments *arguments)
{
    return launch_prepare(arguments) ? launch_exec(arguments->operands) : STATUS_FAILED;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .summary = "run a command with its big buffers served by tarn",
    .usage = "[OPTION...] [--] COMMAND...",
    .description = "Runs the command with its big buffers served from the pool and the workspace.\n"
                   "Its pid, signals and exit status are its own.\n",
    .example = "  tarn run --summary -- python serve.py\n",
    .scope = SCOPE_RUN,
    .operand = "a command",
    .max_operands = ANY_NUMBER,
    .runs_operands = true,
    .main = run,
};
