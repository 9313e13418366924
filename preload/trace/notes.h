/* What the adapters have said of their runtimes, kept so that each segment and each forked child's
 * file can repeat it. The heap's lock guards it. */
#pragma once

#include <stdbool.h>

#define NOTE_MAX_DETAIL 240

void notes_set(const char *name, bool active, const char *detail);

/* Appends the notes that have changed, or all of them. Fails like file_append. */
bool notes_write(bool all);
