/* The tarn command: finds the subcommand and hands it the rest of the line. */
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "tarn.h"

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,     &RECORD_COMMAND, &REPORT_COMMAND, &DIFF_COMMAND,
    &CHECK_COMMAND,   &TUNE_COMMAND,   &REPLAY_COMMAND, &INSPECT_COMMAND,
    &TOP_COMMAND,     &SERVE_COMMAND,  &EXPORT_COMMAND, &PACK_COMMAND,
    &RESOLVE_COMMAND, &START_COMMAND,  &STOP_COMMAND,   &DOCTOR_COMMAND,
};

static int print_help(void)
{
    puts("Usage: tarn SUBCOMMAND [ARGUMENT...]\n\n"
         "tarn is a memory profiler and allocator for model servers. It is preloaded onto an\n"
         "unmodified program, explains its RSS, leaks and OOM kills, and serves its big buffers\n"
         "(allocations of 64 KiB or more) with few page faults.\n\n"
         "Subcommands:");
    for (size_t index = 0; index < COUNT_OF(COMMANDS); index++)
        printf("  %-8s %s\n", COMMANDS[index]->name, COMMANDS[index]->summary);
    puts(
        "\ntarn SUBCOMMAND --help lists its options, and tarn --version prints the version.\n"
        "Exit status: 0 done, 1 failed or over budget, 2 wrong usage. run and record end with the\n"
        "command's.\n\n"
        "Example:\n"
        "  tarn run -- python serve.py\n"
        "  tarn record -o rec -- python serve.py\n"
        "  tarn report rec");
    return output_close(stdout, NULL);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    for (size_t index = 0; index < COUNT_OF(COMMANDS); index++)
        if (strcmp(name, COMMANDS[index]->name) == 0)
            return command_run(COMMANDS[index], argc, argv);
    log_line("unknown %s \"%s\" (see tarn --help)", name[0] == '-' ? "option" : "subcommand", name);
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        log_line("missing a subcommand (see tarn --help)");
        return STATUS_USAGE;
    }
    const char *first = argv[1];
    if (strcmp(first, "--version") == 0) {
        printf("tarn %s\n", tarn_version());
        return output_close(stdout, NULL);
    }
    if (strcmp(first, "help") != 0 && strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0)
        return dispatch(argc - 1, argv + 1);
    char help[] = "--help";
    return argc == 2 ? print_help() : dispatch(2, (char *[]){argv[2], help, NULL});
}
