/* What tarn run and tarn record share: the checks before a command starts, and its environment. */
#pragma once

#include "cli/command.h"
#include "live/monitor.h"

/* Checks the plan and the stats file, and sets the variables. Returns false after logging why. */
bool launch_prepare(const struct arguments *arguments);

/* Becomes the command. If that fails, logs why and returns the status that a shell would. */
int launch_exec(char **command);

/* Runs the command as a child. Returns the command's status as a shell gives it. Afterwards only
 * stderr is still open, and all signals are blocked. `started` tells whether the command ever ran;
 * if not, it logged why. */
int supervise(char **command, struct monitor *monitor, bool *started);

/* Puts the interposer first in LD_PRELOAD. Returns false after logging why. */
bool preload_interposer(void);

/* Prints one line if preloading cannot reach the command. One that is missing or unreadable gets
 * none. */
void preload_check(const char *command);
