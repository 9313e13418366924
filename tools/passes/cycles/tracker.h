/* Divides one process's events into cycles, and those into phases. The strongest source wins.
 * Steps wait in a window of bounded size until their repetition is known. The marks that come from
 * Python's frames are followed side by side, since only the end shows whether they cover the work.
 */
#pragma once

#include "model/cycles.h"
#include "model/observer.h"

struct cycle_tracker;

/* Fills `cycles`, which starts zeroed and stays in place until the tracker is closed. */
struct cycle_tracker *cycles_open(struct cycles *cycles, const struct sites *sites);
void cycles_see(struct cycle_tracker *tracker, const struct observation *seen);
void cycles_close(struct cycle_tracker *tracker, uint64_t first_time, uint64_t last_time);
