/* Follows one process's events on its GPUs: the totals, each site's part of the peak, the state at
 * a failure, and what expandable_segments would have made of the same blocks. It also looks for the
 * process's cycles among these events, since a program on a GPU may allocate little else. */
#pragma once

#include "model/model.h"

struct device_tracker;

/* Fills in the process's `devices` and `device_cycles`. It stays in place until the close. */
struct device_tracker *device_tracker_open(const struct model *model, struct process *process);

/* Takes every event of the process. */
void device_tracker_see(struct device_tracker *tracker, const struct observation *seen);
void device_tracker_close(struct device_tracker *tracker);
