/* Makes a plan from recordings. It learns from the process that needs the biggest workspace, keeps
 * a reserve in the pool only where replay shows that it costs nothing, and sizes the workspace's
 * for every process that matches. */
#pragma once

#include "replay/replay.h"

struct tuning {
    struct plan plan;
    size_t processes;
    size_t matching;        /* processes */
    struct counters before; /* of those, summed, without a plan */
    struct counters after;
};

/* `limit` is TARN_NO_LIMIT for none. Returns false after saying why. */
bool tune_recordings(char *const *operands, uint64_t limit, struct tuning *tuning);
