/* Divides one process's events into cycles, and those into phases. The program's marks win over an
 * adapter's, and either over the recording's own repetition. Steps wait in a window of bounded size
 * until their repetition is known. */
#pragma once

#include "model/cycles.h"
#include "model/observer.h"

struct cycle_tracker;

/* Fills `cycles`, which starts zeroed and stays in place until the tracker is closed. */
struct cycle_tracker *cycles_open(struct cycles *cycles, const struct sites *sites);
void cycles_see(struct cycle_tracker *tracker, const struct observation *seen);
void cycles_close(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time);
