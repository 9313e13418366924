/* The fork handlers that lock the heap, in the one order that its locks are ever taken in:
 * stdio's list, the unwinder's, the heap's, jemalloc's. */
#pragma once

/* Registers them, unless that is done. */
void fork_register(void);

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *owner);
