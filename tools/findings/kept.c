/* Is this a leak, or only retention? */
#include <stdlib.h>

#include "analysis/rows.h"
#include "base/arith.h"
#include "findings/rules.h"
#include "findings/trend.h"
#include "util/cells.h"

#define LEAST_RETAINED (16 * MIB)
#define LEAST_UNROUTED (64 * MIB)
#define LEAST_UNROUTED_RISE (32 * MIB)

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

static bool can_show_leak(const struct process *process)
{
    return process->cycles.floors.stretches >= TREND_LEAST_STRETCHES && !process->cycles.cut_off;
}

bool leaks_can_show(const struct analysis *analysis)
{
    for (size_t index = 0; index < analysis->processes.count; index++)
        if (can_show_leak(&analysis->processes.items[index]))
            return true;
    return false;
}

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

static void ask_of_retention(struct inquiry *inquiry)
{
    const struct process *process = inquiry->largest;
    const struct floors *floors = &process->cycles.floors;
    if (!can_show_leak(process) || !process_was_routed(process) ||
        has_finding(inquiry, FINDING_LEAK))
        return;
    const struct floor_series *total = floors->total.series;
    uint64_t live = total != NULL ? total->at[floors->stretches - 1].bytes : 0;
    uint64_t idle = excess(process->counters.of[COUNTER_FOOTPRINT_BYTES], live);
    if (idle < LEAST_RETAINED)
        return;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_RETENTION,
            .bytes = idle,
            .summary = must_format("No buffer leaks: %s is idle between cycles, retained for reuse",
                                   SIZE(idle)),
            .evidence =
                must_format("Live bytes fall back to %s, and no site keeps rising over %s cycles.",
                            SIZE(live), count_cell(process->cycles.count).text),
            .next = must_format("tarn run --decay 1 releases it after one idle second"),
        });
}

static void ask_of_unrouted(struct inquiry *inquiry)
{
    const struct analysis *analysis = inquiry->analysis;
    const struct process *worst = analysis->processes.items;
    struct trend rise = {TREND_LEVEL};
    for (size_t index = 0; index < analysis->processes.count; index++) {
        const struct process *process = &analysis->processes.items[index];
        const struct floors *floors = &process->cycles.floors;
        struct trend trend = trend_of(floors->unrouted.series, floors);
        if (can_show_leak(process) && process_was_routed(process) && trend.shape == TREND_RISES &&
            trend.to - trend.from >= max_size(LEAST_UNROUTED_RISE, rise.to - rise.from))
            rise = trend;
        if (process->resident.parts[PART_UNROUTED] > worst->resident.parts[PART_UNROUTED])
            worst = process;
    }
    const uint64_t *parts = worst->resident.parts;
    uint64_t routed = worst->counters.of[COUNTER_PEAK_LIVE_BYTES];
    struct finding finding = {.kind = FINDING_UNROUTED, .bytes = parts[PART_UNROUTED]};
    if (rise.shape == TREND_RISES) {
        finding.is_problem = true;
        finding.bytes_per_cycle = rise.per_cycle;
        finding.summary = must_format("Memory that tarn does not route rises by %s per cycle",
                                      SIZE(rise.per_cycle));
        finding.evidence = must_format(
            "Small blocks and the program's own mappings went from %s to %s over %s cycles.",
            SIZE(rise.from), SIZE(rise.to), count_cell(rise.cycles).text);
    } else if (finding.bytes >= LEAST_UNROUTED && finding.bytes > 2 * routed) {
        finding.summary = must_format("Most of %s memory, %s, is not routed by tarn",
                                      analysis->processes.count == 1 ? "the" : "one process's",
                                      SIZE(finding.bytes));
        finding.evidence = must_format(
            "It is small blocks, stacks and the program's own mappings; buffers reached %s.",
            SIZE(routed));
    } else {
        return;
    }
    finding.next = must_format("tarn record --threshold 4K shows the sites of smaller blocks");
    raise_finding(inquiry, finding);
}

void ask_what_is_kept(struct inquiry *inquiry)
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
    ask_of_retention(inquiry);
    ask_of_unrouted(inquiry);
}
