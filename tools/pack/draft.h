/* Replaces a file all at once: the output goes to a draft beside it, which takes its name only when
 * it is whole. Stdout, pipes and devices are written as they are. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether the path could be written now, asked before long work. Says why if it returns false. */
bool draft_is_possible(const char *path);

/* Returns the exit status, after saying why if it failed. */
int draft_write(const char *path, void (*writer)(const void *context, FILE *out),
                const void *context);
