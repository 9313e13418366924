/* Turns a trace into a plan's steps. Long-lived buffers are stacked from offset 0, in order, and
 * temporaries are packed above them. */
#pragma once

#include "format/plan.h"
#include "plan/tune/trace.h"

/* Steps for loading and for one period of the sequence that repeats exactly, which follow the
 * plan's `cycle` line. Returns false, with none, if no sequence does. */
bool steps_for_sequence(const struct trace *trace, size_t page_size, struct plan *plan);

/* Steps for the long-lived buffers alone, which hold however shapes vary and threads interleave.
 * `serving` is the trace's clock at the first request. Returns false if there are none. */
bool steps_for_long_lived(const struct trace *trace, double serving, size_t page_size,
                          struct plan *plan);
