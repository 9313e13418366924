/* Turns a trace into a plan's steps. Long-lived buffers are stacked from offset 0, in order, and
 * temporaries are packed above them. */
#pragma once

#include "format/plan.h"
#include "tune/trace.h"

/* Steps for loading and for the cycle. Returns false, with none, if no cycle repeats exactly. */
bool steps_for_cycle(const struct trace *trace, size_t page_size, struct plan *plan);

/* Steps for the long-lived buffers alone, which hold however shapes vary and threads interleave.
 * Returns false if there are none. */
bool steps_for_long_lived(const struct trace *trace, size_t page_size, struct plan *plan);
