/* The subcommands. Each has a file in this folder, and a row in cli/main.c. */
#pragma once

#include "cli/command.h"

extern const struct command RUN_COMMAND;
extern const struct command RECORD_COMMAND;
extern const struct command REPORT_COMMAND;
extern const struct command DIFF_COMMAND;
extern const struct command CHECK_COMMAND;
extern const struct command TUNE_COMMAND;
extern const struct command REPLAY_COMMAND;
extern const struct command TOP_COMMAND;
extern const struct command INSPECT_COMMAND;
extern const struct command SERVE_COMMAND;
extern const struct command EXPORT_COMMAND;
extern const struct command PACK_COMMAND;
extern const struct command RESOLVE_COMMAND;
extern const struct command START_COMMAND;
extern const struct command STOP_COMMAND;
extern const struct command DOCTOR_COMMAND;
