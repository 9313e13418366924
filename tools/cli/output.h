/* Where a subcommand writes its result: the file of -o, or stdout if that is NULL or "-". */
#pragma once

#include <stdio.h>

/* Returns NULL after saying why. It refuses to overwrite a recording. */
FILE *output_open(const char *path);

/* Closes it and returns the exit status, after saying why if any write failed. */
int output_close(FILE *out, const char *path);
