#include "findings/leaks/trend.h"

#include "base/arith.h"

#define LEAST_UNEVEN_RISES 6

/* A rise reaches a new high that is never given up, which varying shapes seldom do by chance. */
static bool is_rise(const struct baseline_series *series, size_t count, size_t at)
{
    uint64_t bytes = series->at[at].bytes;
    for (size_t other = 1; other < count; other++)
        if (other < at ? series->at[other].bytes >= bytes : series->at[other].bytes < bytes)
            return false;
    return true;
}

/* As buffers do that a library keeps for the largest shape that each thread has met. */
static bool slows_down(const struct baseline_series *series, size_t count)
{
    uint64_t middle = series->at[count / 2].bytes;
    return 2 * excess(series->at[count - 1].bytes, middle) < excess(middle, series->at[1].bytes);
}

struct trend trend_of(const struct baseline_series *series, const struct baselines *baselines)
{
    struct trend trend = {TREND_LEVEL};
    size_t count = series != NULL ? baselines->intervals : 0;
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
    bool steady = 4 * rises >= 3 * (count - 2);
    if (series->at[trend.last].buffers <= series->at[trend.first].buffers &&
        (rises == TREND_LEAST_RISES || !steady))
        return trend;

    size_t level = count - 1 - trend.last;
    if (level >= longest_wait + (rises >= LEAST_UNEVEN_RISES ? 2 : 0) || 3 * level >= count)
        trend.shape = TREND_LEVELS_OFF;
    else if (steady || (rises >= LEAST_UNEVEN_RISES && !slows_down(series, count)))
        trend.shape = TREND_RISES;
    else
        return trend;
    /* The rate is taken past the first quarter, where warm-up may add to it. */
    if (trend.shape == TREND_RISES && count / 4 < trend.last)
        trend.first = max_size(trend.first, count / 4);
    if (trend.shape == TREND_RISES && longest_wait > 1)
        while (trend.first + 1 < trend.last && !is_rise(series, count, trend.first))
            trend.first++;
    trend.from = series->at[trend.first].bytes;
    trend.to = series->at[trend.last].bytes;
    trend.cycles = (trend.last - trend.first) * baselines->interval_cycles;
    trend.buffers = excess(series->at[trend.last].buffers, series->at[trend.first].buffers);
    trend.per_cycle = max_size((trend.to - trend.from) / trend.cycles, 1);
    return trend;
}
