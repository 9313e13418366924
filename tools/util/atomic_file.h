/* Replaces a file all at once: the output goes to a draft beside it, which takes its name only when
 * it is whole. There is one draft at a time, and an exit or a signal that can be caught removes it.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* At first only its owner can read it. Returns NULL with errno set. */
FILE *draft_open(const char *target);

bool draft_is(const FILE *out);

/* Closes the draft and gives it the target's name. If that or any write failed, it removes the
 * draft and returns false with errno set. */
bool draft_commit(void);

/* Closes and removes it. */
void draft_discard(void);
