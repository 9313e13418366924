#include "model/usage.h"

#include <stdlib.h>

const char *const FIGURE_KEYS[FIGURE_COUNT] = {
    [FIGURE_GETS] = "gets",
    [FIGURE_REQUESTED_BYTES] = "requested_bytes",
    [FIGURE_GROWTHS] = "growths",
    [FIGURE_SPILLS] = "spills",
    [FIGURE_SPILLED_BYTES] = "spilled_bytes",
    [FIGURE_BUFFERS_AT_PEAK] = "buffers_at_peak",
    [FIGURE_BYTES_AT_PEAK] = "bytes_at_peak",
    [FIGURE_LIVE_BUFFERS] = "live_buffers",
    [FIGURE_LIVE_BYTES] = "live_bytes",
    [FIGURE_TYPED_BYTES] = "typed_bytes",
};

void peak_tracker_catch_up(struct peak_tracker *tracker, struct usage *usage)
{
    if (usage->epoch == 0)
        *ARRAY_PUSH(tracker->used) = usage;
    if (usage->peak != tracker->peak)
        usage->at_peak = usage->epoch == tracker->peak_epoch ? usage->live : (struct live_total){0};
    if (usage->epoch != tracker->epoch)
        usage->live = (struct live_total){0};
    usage->peak = tracker->peak;
    usage->epoch = tracker->epoch;
}

void peak_tracker_move(struct peak_tracker *tracker, struct usage *from, struct usage *to,
                       uint64_t size, uint64_t peak_before)
{
    peak_tracker_drop(tracker, from, size);
    peak_tracker_hold(tracker, to, size);
    from->ever_held--;
    if (tracker->peak != peak_before) {
        from->at_peak.buffers--;
        from->at_peak.bytes -= size;
        to->at_peak.buffers++;
        to->at_peak.bytes += size;
    }
}

void peak_tracker_close(struct peak_tracker *tracker)
{
    for (size_t index = 0; index < tracker->used.count; index++) {
        struct usage *usage = tracker->used.items[index];
        peak_tracker_catch_up(tracker, usage);
        usage->of[FIGURE_BUFFERS_AT_PEAK] += usage->at_peak.buffers;
        usage->of[FIGURE_BYTES_AT_PEAK] += usage->at_peak.bytes;
        usage->of[FIGURE_LIVE_BUFFERS] += usage->live.buffers;
        usage->of[FIGURE_LIVE_BYTES] += usage->live.bytes;
        usage->epoch = usage->peak = 0;
        usage->live = usage->at_peak = (struct live_total){0};
    }
    free(tracker->used.items);
    *tracker = (struct peak_tracker){0};
}

void usage_move_get(struct usage *from, struct usage *to, enum route route, uint64_t size)
{
    struct usage one = {0};
    usage_add_get(&one, route, size);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        from->of[figure] -= one.of[figure];
        to->of[figure] += one.of[figure];
    }
}

int usage_compare(const struct usage *a, const struct usage *b)
{
    int order = larger_first(a->of[FIGURE_BYTES_AT_PEAK], b->of[FIGURE_BYTES_AT_PEAK]);
    return order != 0 ? order
                      : larger_first(a->of[FIGURE_REQUESTED_BYTES], b->of[FIGURE_REQUESTED_BYTES]);
}
