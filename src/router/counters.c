#include "router/counters.h"

const char *const COUNTER_KEYS[COUNTER_COUNT] = {
    [COUNTER_GETS] = "gets",
    [COUNTER_POOL_HITS] = "pool_hits",
    [COUNTER_WORKSPACE_HITS] = "workspace_hits",
    [COUNTER_GROWTHS] = "growths",
    [COUNTER_SPILLS] = "spills",
    [COUNTER_RECLAIMS] = "reclaims",
    [COUNTER_REQUESTED_BYTES] = "requested_bytes",
    [COUNTER_SPILLED_BYTES] = "spilled_bytes",
    [COUNTER_RELEASED_BYTES] = "released_bytes",
    [COUNTER_LIVE_BYTES] = "live_bytes",
    [COUNTER_PEAK_LIVE_BYTES] = "peak_live_bytes",
    [COUNTER_FOOTPRINT_BYTES] = "footprint_bytes",
    [COUNTER_PEAK_FOOTPRINT_BYTES] = "peak_footprint_bytes",
    [COUNTER_PLANNED_GETS] = "planned_gets",
    [COUNTER_PLANNED_BYTES] = "planned_bytes",
    [COUNTER_STALE_PLANS] = "stale_plans",
};
