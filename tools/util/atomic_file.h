/* Replaces a file all at once: the output goes to a temporary file beside it, which takes its name
 * only when it is whole. There is one at a time, and an exit or a catchable signal removes it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* At first only its owner can read it. Returns NULL with errno set. */
FILE *atomic_file_open(const char *target);

bool atomic_file_is(const FILE *out);

/* Closes the temporary file and gives it the target's name. If that or any write failed, it removes
 * the temporary file and returns false with errno set. */
bool atomic_file_commit(void);

/* Closes and removes it. */
void atomic_file_discard(void);
