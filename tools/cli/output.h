/* Where a subcommand writes its result: the file of -o, or stdout if that is NULL or "-".
 * A regular file is replaced only by a whole result, and a recording never. Pipes and devices are
 * written as they are, and so is a file whose name cannot be given to another. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether the path could be written now, asked before long work. Logs why if it returns false. */
bool output_is_possible(const char *path);

/* Returns NULL after logging why. */
FILE *output_open(const char *path);

/* Closes it and returns the exit status, after logging why if any write failed. */
int output_close(FILE *out, const char *path);

/* Closes it after the work failed, so that the file stays as it was. Returns STATUS_FAILED. */
int output_abandon(FILE *out);
