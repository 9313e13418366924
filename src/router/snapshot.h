/* A router's whole state as records, and back: what lets a replay start in the middle of a run. */
#pragma once

#include "router/router.h"

/* Only LIVE and IDLE have a `buffer`. Slots and the ids of stacks and types are the emitter's to
 * fill in, as are a buffer's route and time. */
typedef void snapshot_emitter(struct record *record, const struct buffer *buffer);

/* Emits the LIVE, IDLE, HELD, PLAN_CURSOR and STATE records. The pool must have no surplus, as
 * after any release. */
void snapshot_take(const struct router *router, snapshot_emitter *emit);

/* Adds a PLAN_CURSOR record to the recorded plan, which has no steps before the first. */
void snapshot_read_steps(const struct record *record, struct plan *plan,
                         struct plan_cursor *cursor);

/* Applies one of the other records, in their order, to a router that has served nothing. For LIVE
 * and IDLE, `type` is the buffer's, and `*buffer` becomes the lent one or NULL. Returns false if
 * the record does not fit. */
bool snapshot_restore(struct router *router, const struct record *record,
                      const struct tarn_type *type, struct buffer **buffer);
