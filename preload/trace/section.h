/* How the sources in this folder get at the recorder. */
#pragma once

#include "stack/stack.h"

/* Any call of malloc or mmap can come here, also on a thread with a small stack. */
bool section_has_stack_room(void);

/* Enters tarn, and fills in `stack` unless that is NULL. After false, there is nothing to do.
 * `is_unasked` is for calls that take no lock and little stack without tarn. Their event is left
 * out where it could hang the program or overflow its stack. */
bool section_enter(struct stack *stack, bool is_unasked);

/* Locks a recorder that is up to date. */
void section_lock(bool may_create_file);

/* Unlocks it and leaves tarn. */
void section_end(void);

/* A process that is not the command's first gets a file once it holds enough to matter. */
bool section_merits_file(void);
