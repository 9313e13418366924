/* Walks the calling thread's stack by cached rules. A known return address costs no lock and no
 * system call. Every read is checked, so a bad table or a foreign stack only ends the walk. */
#pragma once

#include <ucontext.h>

#include "stack/stack.h"
#include "stack/store.h"

/* Returns NULL, or why libunwind cannot be opened; stacks are then empty. */
const char *unwind_init(bool wants_ids);

/* Leaves out tarn's own frames. Python frames stand in place of the native frames that evaluate
 * them, and outside the innermost, the interpreter's other native frames are left out as well.
 * `interrupted` is NULL, or a signal handler's context to start from. */
void unwind_capture(struct stack *stack, const ucontext_t *interrupted);

/* For sources that meet new stacks without end. Once half of the ids are taken, a new stack is cut
 * to its innermost calls and lines, so that some are left for the buffers. */
void unwind_capture_sample(struct stack *stack);

/* The stack that a recording gives to what was allocated before it began. */
void unwind_stand_in_for_earlier(struct stack *stack);
