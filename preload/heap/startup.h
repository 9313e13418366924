/* Sets the interposer up, once: at its constructor, or at a big request that comes before. */
#pragma once

#include <stdbool.h>

/* Whether buffers can be routed. False during the set-up itself, and for good if that failed. */
bool startup_ready(void);
