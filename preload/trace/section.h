/* How the sources in this folder get at the recorder. */
#pragma once

#include "stack/stack.h"

/* Enters tarn, and fills in `stack` unless that is NULL. After false, there is nothing to do. */
bool section_enter(struct stack *stack);

/* Locks a recorder that is up to date. */
void section_lock(bool may_create_file);

/* Unlocks it and leaves tarn. */
void section_end(void);

/* A process that is not the command's first gets a file once it holds enough to matter. */
bool section_merits_file(void);
