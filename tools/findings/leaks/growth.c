/* A site that holds more with each cycle: a leak if it rises to the end, else a bounded cache. */
#include <stdlib.h>

#include "findings/leaks/trend.h"
#include "findings/rules.h"
#include "passes/rows.h"
#include "util/cells.h"

/* The sites of one row. */
struct keeper {
    const struct site *site; /* the one that kept most */
    uint64_t site_bytes;
    struct floor_series series; /* within the process at hand */
    struct trend trend;         /* of the process where it is worst */
    uint64_t bytes;             /* in all processes */
};

struct keepers {
    struct intern keys;
    ARRAY(struct keeper) all;
};

static void add_series(struct keepers *keepers, const struct site *site,
                       const struct floor_series *series, size_t stretches)
{
    size_t number = site_row_number(&keepers->keys, site);
    ARRAY_REACH(keepers->all, number + 1);
    struct keeper *keeper = &keepers->all.items[number];
    for (size_t at = 0; at < stretches; at++) {
        keeper->series.at[at].buffers += series->at[at].buffers;
        keeper->series.at[at].bytes += series->at[at].bytes;
    }
    uint64_t rise = excess(series->at[stretches - 1].bytes, series->at[1].bytes);
    if (keeper->site == NULL || rise > keeper->site_bytes) {
        keeper->site = site;
        keeper->site_bytes = rise;
    }
}

/* A site that only takes over from another, as when weights are converted, adds nothing. */
static bool adds_to_total(const struct floors *floors, const struct trend *trend)
{
    const struct holding *total = floors->total.series->at;
    return total[trend->last].buffers > total[trend->first].buffers ||
           excess(total[trend->last].bytes, total[trend->first].bytes) >=
               (trend->to - trend->from) * 3 / 4;
}

static void add_process(struct keepers *keepers, const struct sites *sites,
                        const struct floors *floors)
{
    for (size_t index = 0; index < floors->kept.count; index++)
        add_series(keepers, sites->all.items[floors->kept.items[index].site],
                   floors->kept.items[index].series, floors->stretches);
    for (size_t index = 0; index < keepers->all.count; index++) {
        struct keeper *keeper = &keepers->all.items[index];
        struct trend trend = trend_of(&keeper->series, floors);
        keeper->series = (struct floor_series){0};
        if (trend.shape == TREND_LEVEL || floors->total.series == NULL ||
            !adds_to_total(floors, &trend))
            continue;
        keeper->bytes += trend.to;
        if (trend.shape != keeper->trend.shape ? trend.shape > keeper->trend.shape
                                               : trend.per_cycle > keeper->trend.per_cycle)
            keeper->trend = trend;
    }
}

static void raise_keeper(struct inquiry *inquiry, const struct keeper *keeper)
{
    const struct trend *trend = &keeper->trend;
    char *label = site_label(keeper->site);
    bool leaks = trend->shape == TREND_RISES;
    struct finding finding = {
        .kind = leaks ? FINDING_LEAK : FINDING_CACHE,
        .is_problem = leaks,
        .bytes = keeper->bytes,
        .bytes_per_cycle = leaks ? trend->per_cycle : 0,
        .site = keeper->site,
        .evidence = must_format("It rose from %s to %s over %s cycles, and %s.", SIZE(trend->from),
                                SIZE(trend->to), count_cell(trend->cycles).text,
                                leaks ? "was still rising at the end" : "then stayed level"),
    };
    if (leaks) {
        finding.summary =
            must_format("Leak of %s per cycle, from %s", SIZE(trend->per_cycle), label);
        finding.next = must_format("drop what still refers to %s, then: tarn check %s --max-leak 0",
                                   trend->buffers != 0 ? "these buffers" : "this growing buffer",
                                   inquiry->recording);
    } else {
        finding.summary = must_format("A bounded cache of %s, from %s", SIZE(keeper->bytes), label);
        finding.next = must_format("lower the cache's bound if that is too much");
    }
    raise_finding(inquiry, finding);
    free(label);
}

void ask_of_growth(struct inquiry *inquiry)
{
    const struct analysis *analysis = inquiry->analysis;
    struct keepers keepers = {0};
    for (size_t index = 0; index < analysis->processes.count; index++)
        if (can_show_leak(&analysis->processes.items[index]))
            add_process(&keepers, &analysis->sites,
                        &analysis->processes.items[index].cycles.floors);
    for (size_t index = 0; index < keepers.all.count; index++)
        if (keepers.all.items[index].trend.shape != TREND_LEVEL)
            raise_keeper(inquiry, &keepers.all.items[index]);
    free(keepers.all.items);
    intern_clear(&keepers.keys);
}
