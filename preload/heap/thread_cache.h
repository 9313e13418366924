/* The last few buffers that were freed, kept for a get of the same size without asking the router.
 *
 * The common shelf is under the heap's lock, and is emptied before every use of the router. So it
 * changes no placement and no counter: it is the top of the pool, only closer.
 *
 * A thread that keeps finding that lock taken gets a shelf of its own. Those are emptied by the
 * owner's next use of the router, and all of them before the footprint or the peak could rise,
 * before any release and before a fork. They exist only while the decay thread runs, which closes
 * them on each round; so a thread that ends leaves nothing behind.
 *
 * The router counts a shelved buffer as lent. Whatever must see every event, or place buffers its
 * own way, turns shelves off: a recording, a plan, the guard, and a decay of 0. */
#pragma once

#include "router/router.h"

void shelves_init(void);

/* Without the heap's lock, from outside tarn. They decline with NULL and false. */
void *shelves_get(size_t size);
bool shelves_put(void *data);

/* The rest needs the heap's lock. */

/* Lets a new, untyped buffer go onto a shelf when it is freed. */
void shelves_admit(const struct buffer *buffer);

/* Hands the buffers to the router: of the common shelf and the caller's, or of all. */
void shelves_empty_own(void);
void shelves_empty_all(void);

/* Empties all, and sends their threads back to the common shelf. */
void shelves_close(void);

/* Whether any thread has a shelf of its own. Needs no lock. */
bool shelves_are_open(void);

/* After a use of the router. `allowance` is how much may go idle unseen by the decay thread. */
void shelves_set_allowance(size_t allowance);

/* Gives the caller a shelf if it has met contention. Returns whether the decay thread must be
 * started first. */
bool shelves_relieve(void);

void shelves_after_fork_in_child(void);
