/* Runs a command as a child, and stands in for it: signals go to it, and its status comes back. */
#pragma once

#include <stdbool.h>

/* Returns the command's status as a shell gives it. Afterwards only stderr is still open, and all
 * signals are blocked. `started` tells whether the command ever ran; if not, it said why. */
int supervise(char **command, bool *started);
