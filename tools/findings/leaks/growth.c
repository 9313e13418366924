/* A site that holds more with each cycle: a leak if it rises to the end, else a bounded cache. */
#include <stdlib.h>

#include "findings/leaks/trend.h"
#include "findings/rules.h"
#include "model/sums.h"

/* A GPU's smallest tensors are all recorded, and a list of results is no more a leak there than it
 * is on the host. */
#define LEAST_DEVICE_RISE (256 * KIB)

/* The sites of one row. */
struct site_growth {
    const struct site *site; /* the one that kept most */
    uint64_t site_bytes;
    struct baseline_series series; /* within the process at hand */
    struct trend trend;            /* of the process where it is worst */
    uint64_t bytes;                /* in all processes */
};

struct site_growths {
    struct intern keys;
    ARRAY(struct site_growth) all;
    bool is_on_device;
};

static void add_series(struct site_growths *growths, const struct site *site,
                       const struct baseline_series *series, size_t intervals)
{
    size_t number = site_row_number(&growths->keys, site);
    struct site_growth *growth = ARRAY_AT(growths->all, number);
    for (size_t at = 0; at < intervals; at++) {
        growth->series.at[at].buffers += series->at[at].buffers;
        growth->series.at[at].bytes += series->at[at].bytes;
    }
    uint64_t rise = excess(series->at[intervals - 1].bytes, series->at[1].bytes);
    if (growth->site == NULL || rise > growth->site_bytes) {
        growth->site = site;
        growth->site_bytes = rise;
    }
}

/* A site that only takes over from another, as when weights are converted, adds nothing. */
static bool adds_to_total(const struct baselines *baselines, const struct trend *trend)
{
    const struct live_total *total = baselines->total.series->at;
    return total[trend->last].buffers > total[trend->first].buffers ||
           excess(total[trend->last].bytes, total[trend->first].bytes) >=
               (trend->to - trend->from) * 3 / 4;
}

static void add_process(struct site_growths *growths, const struct sites *sites,
                        const struct process *process)
{
    const struct cycles *cycles =
        growths->is_on_device ? &process->device_cycles : &process->cycles;
    const struct baselines *baselines = &cycles->baselines;
    if (!cycles_can_show_leak(cycles))
        return;
    for (size_t index = 0; index < baselines->kept.count; index++) {
        const struct site *site = sites->all.items[baselines->kept.items[index].site];
        /* Given readings, accumulation.c takes a library's cache as a whole. */
        if (process->holdings.all.count == 0 || cause_of_cache(sites, site, DOMAIN_BUFFERS) == NULL)
            add_series(growths, site, baselines->kept.items[index].series, baselines->intervals);
    }
    for (size_t index = 0; index < growths->all.count; index++) {
        struct site_growth *growth = &growths->all.items[index];
        struct trend trend = trend_of(&growth->series, baselines);
        growth->series = (struct baseline_series){0};
        if (trend.shape == TREND_LEVEL || baselines->total.series == NULL ||
            !adds_to_total(baselines, &trend) ||
            (growths->is_on_device && trend.to < trend.from + LEAST_DEVICE_RISE))
            continue;
        growth->bytes += trend.to;
        if (trend.shape != growth->trend.shape ? trend.shape > growth->trend.shape
                                               : trend.per_cycle > growth->trend.per_cycle)
            growth->trend = trend;
    }
}

static void add_growth_finding(struct rule_context *context, const struct site_growth *growth,
                               bool is_on_device)
{
    const struct trend *trend = &growth->trend;
    if (trend->shape == TREND_RISES) {
        *ARRAY_PUSH(context->leaks) = (struct leak){.site = growth->site,
                                                    .is_on_device = is_on_device,
                                                    .is_one_buffer = trend->buffers == 0,
                                                    .bytes = growth->bytes,
                                                    .from = trend->from,
                                                    .to = trend->to,
                                                    .cycles = trend->cycles,
                                                    .per_cycle = trend->per_cycle};
        return;
    }
    char *label = site_label(growth->site);
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_CACHE,
            .bytes = growth->bytes,
            .site = growth->site,
            .summary = must_format("A bounded cache of %s%s, from %s", SIZE(growth->bytes),
                                   is_on_device ? " on the GPU" : "", label),
            .evidence = must_format("It rose from %s to %s over %s %ss, and then stayed level.",
                                    SIZE(trend->from), SIZE(trend->to),
                                    count_cell(trend->cycles).text, context->cycle),
            .next = must_format("lower the cache's bound if that is too much"),
        });
    free(label);
}

static void judge(struct rule_context *context, bool is_on_device)
{
    const struct model *model = context->model;
    struct site_growths growths = {.is_on_device = is_on_device};
    for (size_t index = 0; index < model->processes.count; index++)
        if (is_on_device || !only_preloads(model, &model->processes.items[index]))
            add_process(&growths, &model->sites, &model->processes.items[index]);
    for (size_t index = 0; index < growths.all.count; index++)
        if (growths.all.items[index].trend.shape != TREND_LEVEL)
            add_growth_finding(context, &growths.all.items[index], is_on_device);
    free(growths.all.items);
    intern_clear(&growths.keys);
}

void find_growth(struct rule_context *context)
{
    judge(context, false);
    judge(context, true);
}
