#include "findings/trend.h"

#include "base/arith.h"

/* A rise reaches a new high that is never given up, which varying shapes seldom do by chance. */
static bool is_rise(const struct floor_series *series, size_t count, size_t at)
{
    uint64_t bytes = series->at[at].bytes;
    for (size_t other = 1; other < count; other++)
        if (other < at ? series->at[other].bytes >= bytes : series->at[other].bytes < bytes)
            return false;
    return true;
}

struct trend trend_of(const struct floor_series *series, const struct floors *floors)
{
    struct trend trend = {TREND_LEVEL};
    size_t count = series != NULL ? floors->stretches : 0;
    size_t rises = 0;
    size_t longest_wait = 1;
    for (size_t at = 2; at < count; at++) {
        if (!is_rise(series, count, at))
            continue;
        if (rises++ == 0)
            trend.first = at - 1;
        else
            longest_wait = max_size(longest_wait, at - trend.last);
        trend.last = at;
    }
    if (rises < TREND_LEAST_RISES)
        return trend;
    /* Without more buffers it must be one that grows, and then it does so nearly every time. */
    if (series->at[trend.last].buffers <= series->at[trend.first].buffers &&
        (rises <= TREND_LEAST_RISES || 4 * rises < 3 * (count - 2)))
        return trend;

    size_t level = count - 1 - trend.last;
    trend.shape = level <= 2 * longest_wait && 3 * level < count ? TREND_RISES : TREND_LEVELS_OFF;
    /* The rate is taken past the first quarter, where warm-up may add to it. */
    if (trend.shape == TREND_RISES && count / 4 < trend.last)
        trend.first = max_size(trend.first, count / 4);
    if (trend.shape == TREND_RISES && longest_wait > 1)
        while (trend.first + 1 < trend.last && !is_rise(series, count, trend.first))
            trend.first++;
    trend.from = series->at[trend.first].bytes;
    trend.to = series->at[trend.last].bytes;
    trend.cycles = (trend.last - trend.first) * floors->stretch_cycles;
    trend.buffers = excess(series->at[trend.last].buffers, series->at[trend.first].buffers);
    trend.per_cycle = max_size((trend.to - trend.from) / trend.cycles, 1);
    return trend;
}
