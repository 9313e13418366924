/* Shows the counters to `tarn top` (format/live.h), from the first routed buffer on. The heap's
 * lock guards these calls. */
#pragma once

#include "router/counters.h"

void live_publish(const struct counters *counters);
void live_after_fork_in_child(void);
