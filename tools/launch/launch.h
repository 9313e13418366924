/* What tarn run and tarn record share: the checks before a command starts, and its environment. */
#pragma once

#include "cli/command.h"

/* Checks the plan and the stats file, and sets the variables. Returns false after saying why. */
bool launch_prepare(const struct arguments *arguments);

/* Becomes the command. If that fails, says why and returns the status that a shell would. */
int launch_exec(char **command);
