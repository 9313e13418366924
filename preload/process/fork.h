/* The fork handlers, which take every lock in the one order that they are ever taken in: the decay
 * thread's, stdio's list, the unwinder's, the heap's and those inside it, jemalloc's. */
#pragma once

#include <stdbool.h>

/* Registers those for all but the first, unless that is done. */
void fork_register(void);

/* Registers those for the decay thread, and lets it start. */
void fork_register_decay(void);

/* For os/reentry.h. */
bool fork_catch_up(void);

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *owner);
