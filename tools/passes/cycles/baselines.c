#include "passes/cycles/baselines.h"

#include <stdlib.h>

#include "base/arith.h"

static struct live_total lower(struct live_total a, struct live_total b)
{
    return (struct live_total){min_size(a.buffers, b.buffers), min_size(a.bytes, b.bytes)};
}

static void hold(struct baseline *baseline, uint64_t size)
{
    baseline->live.buffers++;
    baseline->live.bytes += size;
}

static void drop(struct baseline *baseline, uint64_t size, bool for_good)
{
    baseline->live.buffers--;
    baseline->live.bytes -= size;
    if (for_good)
        baseline->least = lower(baseline->least, baseline->live);
}

void baselines_hold(struct baselines *baselines, uint32_t site, uint64_t size)
{
    hold(ARRAY_AT(baselines->sites, site), size);
    hold(&baselines->total, size);
}

void baselines_drop(struct baselines *baselines, uint32_t site, uint64_t size, bool for_good)
{
    drop(&baselines->sites.items[site], size, for_good);
    drop(&baselines->total, size, for_good);
}

void baselines_set_unrouted(struct baselines *baselines, uint64_t bytes)
{
    baselines->unrouted.live.bytes = bytes;
    baselines->unrouted.least = lower(baselines->unrouted.least, baselines->unrouted.live);
}

static void for_each(struct baselines *baselines,
                     void (*change)(struct baseline *, size_t intervals))
{
    for (size_t site = 0; site < baselines->sites.count; site++)
        change(&baselines->sites.items[site], baselines->intervals);
    change(&baselines->total, baselines->intervals);
    change(&baselines->unrouted, baselines->intervals);
}

static void begin_anew(struct baseline *baseline, size_t intervals)
{
    (void)intervals;
    free(baseline->series);
    *baseline = (struct baseline){baseline->live, baseline->live, NULL};
}

static void end_interval(struct baseline *baseline, size_t intervals)
{
    struct live_total least = lower(baseline->least, baseline->live);
    if (baseline->series == NULL && least.bytes != 0)
        baseline->series = must_alloc(1, sizeof *baseline->series);
    if (baseline->series != NULL)
        baseline->series->at[intervals] = least;
    baseline->least = baseline->live;
}

static void join_intervals(struct baseline *baseline, size_t intervals)
{
    for (size_t index = 0; baseline->series != NULL && index < intervals / 2; index++)
        baseline->series->at[index] =
            lower(baseline->series->at[2 * index], baseline->series->at[2 * index + 1]);
}

void baselines_forget_live(struct baselines *baselines)
{
    for (size_t site = 0; site < baselines->sites.count; site++)
        baselines->sites.items[site].live = (struct live_total){0};
    baselines->total.live = (struct live_total){0};
}

void baselines_begin_cycle(struct baselines *baselines)
{
    if (baselines->interval_cycles == 0) {
        for_each(baselines, begin_anew);
        baselines->interval_cycles = 1;
    } else if (baselines->cycles_begun == baselines->interval_cycles) {
        for_each(baselines, end_interval);
        baselines->cycles_begun = 0;
        if (++baselines->intervals == BASELINES_MAX_INTERVALS) {
            for_each(baselines, join_intervals);
            baselines->intervals /= 2;
            baselines->interval_cycles *= 2;
        }
    }
    baselines->cycles_begun++;
}

void baselines_copy_live(struct baselines *copy, const struct baselines *baselines)
{
    for (size_t site = 0; site < baselines->sites.count; site++)
        ARRAY_AT(copy->sites, site)->live = baselines->sites.items[site].live;
    copy->total.live = baselines->total.live;
    copy->unrouted.live = baselines->unrouted.live;
}

void baselines_restart(struct baselines *baselines)
{
    baselines->intervals = baselines->interval_cycles = baselines->cycles_begun = 0;
}

void baselines_close(struct baselines *baselines)
{
    for (size_t site = 0; site < baselines->sites.count; site++)
        if (baselines->sites.items[site].series != NULL)
            *ARRAY_PUSH(baselines->kept) =
                (struct site_series){site, baselines->sites.items[site].series};
    free(baselines->sites.items);
    baselines->sites = (__typeof__(baselines->sites)){0};
}
