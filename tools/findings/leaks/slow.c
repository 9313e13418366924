/* A leak that is too slow to show within a window. The history shows that there is one, and the
 * ages of the allocations that are still live show its line. */
#include <stdlib.h>

#include "findings/rules.h"
#include "model/sums.h"
#include "passes/survivors.h"

#define LEAST_RISE (16 * MIB)
#define LEAST_POINTS 24
#define PARTS 8
#define DAY (UINT64_C(86400) * NS_PER_SECOND)

/* The lowest point of those from `first` on, in each part. */
static void find_floors(const struct history *history, size_t first,
                        const struct history_point **floors)
{
    size_t count = history->points.count - first;
    for (size_t part = 0; part < PARTS; part++) {
        const struct history_point *point = &history->points.items[first + count * part / PARTS];
        const struct history_point *end =
            &history->points.items[first + count * (part + 1) / PARTS];
        for (floors[part] = point; point != end; point++)
            floors[part] = history_held(point) < history_held(floors[part]) ? point : floors[part];
    }
}

/* It must go on to the end with no step or plateau, with no more workers, and to a level that the
 * run has not had before, which a busy day's morning does not. */
static bool rises(const struct history *history, size_t first, const struct history_point **floors)
{
    uint64_t from = history_held(floors[0]);
    uint64_t rise = excess(history_held(floors[PARTS - 1]), from);
    for (size_t part = 2; part < PARTS; part++) {
        uint64_t gain = excess(history_held(floors[part]), history_held(floors[part - 2]));
        if (gain < rise / 8 || gain > rise / 2)
            return false;
    }
    for (size_t index = history->points.count / PARTS; index < first; index++)
        if (history_held(&history->points.items[index]) > from + rise / 4 * 3)
            return false;
    return rise >= max_size(LEAST_RISE, from / 50) &&
           floors[PARTS - 1]->of[HISTORY_PROCESSES] <= floors[0]->of[HISTORY_PROCESSES];
}

struct line {
    const struct site *site;
    uint64_t bytes[QUARTERS];
};

/* The line with most that was made all through this time and is still live; or NULL. */
static const struct site *find_site(const struct model *model, uint64_t start, uint64_t end,
                                    uint64_t least)
{
    struct intern keys = {0};
    ARRAY(struct line) lines = {0};
    for (size_t number = 0; number < model->processes.count; number++) {
        const struct holdings *holdings = &model->processes.items[number].holdings;
        for (size_t index = 0; index < holdings->all.count; index++) {
            const struct holding *holding = &holdings->all.items[index];
            if (holding->made < start || holding->made >= end || holding->until < end ||
                holding->site->depth == 0 || holding->source.kind == DOMAIN_DEVICE)
                continue;
            /* pymalloc's arenas would count its objects twice, under whichever line came next. */
            if (holding->source.kind == DOMAIN_MAPPINGS && holding->site->named_after->is_python &&
                holding->size == MIB)
                continue;
            size_t place = site_line_number(&keys, holding->site);
            struct line *line = ARRAY_AT(lines, place);
            line->site = holding->site;
            line->bytes[(holding->made - start) / ((end - start) / QUARTERS + 1)] +=
                holding->weight;
        }
    }
    const struct site *site = NULL;
    for (size_t index = 0; index < lines.count; index++) {
        const uint64_t *bytes = lines.items[index].bytes;
        uint64_t sum = bytes[0] + bytes[1] + bytes[2] + bytes[3];
        if (sum > least && min_size(bytes[0] + bytes[1], bytes[2] + bytes[3]) > sum / 5) {
            site = lines.items[index].site;
            least = sum;
        }
    }
    free(lines.items);
    intern_clear(&keys);
    return site;
}

static bool is_stated(const struct findings *findings, const struct site *site)
{
    for (size_t index = 0; index < findings->all.count; index++) {
        const struct finding *other = &findings->all.items[index];
        if ((other->kind == FINDING_LEAK || other->kind == FINDING_LIBRARY_CACHE) &&
            (site == NULL || (other->site != NULL && sites_share_line(other->site, site))))
            return true;
    }
    return false;
}

static void state(struct rule_context *context, const uint64_t *from, const uint64_t *to,
                  uint64_t low, uint64_t high)
{
    static const char *const PLACES[] = {"buffers", "malloc's heap", "Python objects and mappings",
                                         "the stacks of threads", "shared memory"};
    const struct history *history = &context->model->history;
    uint64_t duration = to[HISTORY_TIME] - from[HISTORY_TIME];
    const struct site *site = find_site(context->model, history->start + from[HISTORY_TIME],
                                        history->start + to[HISTORY_TIME], (high - low) / 4);
    if (is_stated(&context->findings, site))
        return;
    size_t most = HISTORY_BUFFERS;
    for (size_t column = most; column <= HISTORY_SHARED_MEMORY; column++)
        most = excess(to[column], from[column]) > excess(to[most], from[most]) ? column : most;
    const char *place = PLACES[most - HISTORY_BUFFERS];
    uint64_t unit = duration >= DAY ? DAY : duration >= DAY / 24 ? DAY / 24 : 60 * NS_PER_SECOND;
    double rate = (double)(high - low) * (double)unit / (double)duration;
    char *label = site != NULL ? site_label(site) : NULL;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_LEAK,
            .is_problem = true,
            .bytes = high - low,
            .site = site,
            .summary =
                must_format("Slow leak of ~%s %s, %s %s",
                            SIZE(rate < (double)SIZE_CEILING ? (uint64_t)rate : SIZE_CEILING),
                            unit == DAY        ? "a day"
                            : unit == DAY / 24 ? "an hour"
                                               : "a minute",
                            label != NULL ? "from" : "in", label != NULL ? label : place),
            .evidence = must_format("The memory held rose from %s to %s over %s, most in %s.",
                                    SIZE(low), SIZE(high), time_cell(duration).text, place),
            .next =
                must_format("%s", site != NULL ? "drop what still refers to that line's allocations"
                                               : "see that kind's largest owners in the account"),
        });
    free(label);
}

/* While the largest process's events cover half of the history, the other rules know more. */
static bool has_outlived_window(const struct model *model)
{
    const struct history_point *last =
        &model->history.points.items[model->history.points.count - 1];
    const struct process *process = model_largest(model);
    return process->last_time - process->first_time < last->of[HISTORY_TIME] / 2;
}

void find_slow_leak(struct rule_context *context)
{
    /* The last two periods may have seen the program shut down. */
    struct history running = context->model->history;
    const struct history *history = &running;
    size_t count = running.points.count = excess(running.points.count, 2);
    if (count == 0 || !has_outlived_window(context->model))
        return;
    /* The first quarter is left to warming up, and a leak may have begun later still. */
    for (size_t length = count / 4 * 3; length >= LEAST_POINTS; length /= 2) {
        const struct history_point *floors[PARTS];
        find_floors(history, count - length, floors);
        if (rises(history, count - length, floors)) {
            state(context, floors[0]->of, floors[PARTS - 1]->of, history_held(floors[0]),
                  history_held(floors[PARTS - 1]));
            return;
        }
    }
}
