#include "passes/timeline/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

static void timeline_free(struct timeline *timeline)
{
    free(timeline->series.bins.items);
    peak_snapshots_free(&timeline->snapshots);
    free(timeline->map.buffers.items);
    free(timeline->sites.all.items);
    free(timeline->types.all.items);
}

/* The model keeps only sums, so a process's usage is what it added to them. */
static void take_process_usage(struct process_usages *process_usages, struct process_usages *sums,
                               size_t number, const struct usage *usage)
{
    ARRAY_AT(sums->all, number)->number = (uint32_t)number;
    uint64_t *before = sums->all.items[number].of;
    if (memcmp(before, usage->of, sizeof usage->of) == 0)
        return;
    struct process_usage *process_usage = ARRAY_PUSH(process_usages->all);
    process_usage->number = (uint32_t)number;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        process_usage->of[figure] = usage->of[figure] - before[figure];
        before[figure] = usage->of[figure];
    }
}

static void keep(struct timelines *timelines, struct timeline *timeline)
{
    const struct model *model = timelines->model;
    for (size_t number = 0; number < model->sites.all.count; number++)
        take_process_usage(&timeline->sites, &timelines->site_sums, number,
                           &model->sites.all.items[number]->usage);
    for (size_t number = 0; number < model->types.all.count; number++)
        take_process_usage(&timeline->types, &timelines->type_sums, number,
                           &model->types.all.items[number]->usage);
    peak_snapshots_finish(&timeline->snapshots);

    size_t place = timelines->all.count;
    ARRAY_EXTEND(timelines->all, place + 1);
    struct timeline *all = timelines->all.items;
    for (; place != 0 && all[place - 1].peak < timeline->peak; place--)
        all[place] = all[place - 1];
    all[place] = *timeline;
    if (timelines->all.count > TIMELINES_MAX)
        timeline_free(&all[--timelines->all.count]);
}

static void finish_process(struct timelines *timelines, const struct observation *seen)
{
    struct timeline *timeline = &timelines->open;
    timeline->process_number = seen->process_number;
    timeline->peak = seen->process->counters.of[COUNTER_PEAK_LIVE_BYTES];
    map_thin(&timeline->map, MAP_MAX_BUFFERS);
    map_shrink(&timeline->map);
    if (timeline->peak != 0)
        keep(timelines, timeline);
    else
        timeline_free(timeline);
    *timeline = (struct timeline){0};
}

static void lifetime_ended(void *context, const struct lifetime *lifetime, size_t slot)
{
    (void)slot;
    struct timeline *timeline = context;
    map_add(&timeline->map, lifetime);
    peak_snapshots_change(&timeline->snapshots, lifetime->end - timeline->origin, lifetime->site,
                          -(int64_t)lifetime->size);
}

static void see(void *context, const struct observation *seen)
{
    struct timelines *timelines = context;
    struct timeline *timeline = &timelines->open;
    const struct lifetime *begun = lifetimes_see(&timelines->lifetimes, seen);
    if (seen->event == NULL) {
        finish_process(timelines, seen);
        return;
    }
    timeline->origin = seen->process->first_time;
    uint64_t time = timelines->lifetimes.time - timeline->origin;
    const uint64_t *counters = seen->process->counters.of;
    struct bin *bin = series_set(&timeline->series, time, counters[COUNTER_LIVE_BYTES],
                                 counters[COUNTER_FOOTPRINT_BYTES]);
    const struct record *record = &seen->event->record;
    if (record->kind == RECORD_SAMPLE)
        bin->resident =
            max_size(bin->resident, record->sample.anonymous + record->sample.file_backed);
    if (begun == NULL)
        return;
    peak_snapshots_change(&timeline->snapshots, time, begun->site, (int64_t)begun->size);
    if (begun->route != ROUTE_SPILL)
        series_touch(&timeline->series, begun->offset, begun->size);
    else if (record->kind == RECORD_GET)
        bin->spilled_bytes += begun->size;
}

struct observer timelines_open(struct timelines *timelines, const struct model *model)
{
    *timelines = (struct timelines){
        .model = model,
        .lifetimes = {.ended = lifetime_ended, .context = &timelines->open},
    };
    return (struct observer){see, timelines, false};
}

void timelines_free(struct timelines *timelines)
{
    for (size_t index = 0; index < timelines->all.count; index++)
        timeline_free(&timelines->all.items[index]);
    free(timelines->all.items);
    free(timelines->site_sums.all.items);
    free(timelines->type_sums.all.items);
}
