/* Why is the peak so high, and what limit should the container get? */
#include <stdlib.h>

#include "analysis/container.h"
#include "analysis/rows.h"
#include "base/arith.h"
#include "findings/rules.h"
#include "util/cells.h"

#define LEAST_FRAGMENTED (32 * MIB)

static char *peak_timing(const struct process *process)
{
    const struct cycles *cycles = &process->cycles;
    uint64_t peak = process->counters.of[COUNTER_PEAK_LIVE_BYTES];
    if (cycles->count == 0)
        return must_format("It came %s after the start.", time_cell(process->peak_time).text);
    uint64_t steady = cycles->phases[PHASE_STEADY].of[TALLY_PEAK_LIVE_BYTES];
    if (process->peak_time < cycles->listed.items->start) {
        uint64_t warm_up = cycles->phases[PHASE_WARM_UP].of[TALLY_PEAK_LIVE_BYTES];
        return must_format("It came while loading; the cycles need only %s.",
                           SIZE(max_size(steady, warm_up)));
    }
    if (steady != 0 && steady < peak - peak / 10)
        return must_format("It came outside the steady cycles, which need only %s.", SIZE(steady));
    uint64_t loaded = min_size(cycles->listed.items->live_before, peak);
    return must_format("%s was loaded before the first cycle, and the cycles add %s.", SIZE(loaded),
                       SIZE(peak - loaded));
}

/* The summary has the sum of the processes' peaks, so the evidence says that it is of one. */
static char *peak_evidence(const struct inquiry *inquiry)
{
    char *timing = peak_timing(inquiry->largest);
    if (inquiry->analysis->processes.count == 1)
        return timing;
    char *evidence =
        must_format("Largest of %zu processes: %s", inquiry->analysis->processes.count, timing);
    free(timing);
    return evidence;
}

static void ask_of_peak(struct inquiry *inquiry)
{
    struct rows rows = rows_of_sites(&inquiry->analysis->sites, FIGURE_BYTES_AT_PEAK);
    const struct row *top = rows.all.items;
    if (top != NULL)
        raise_finding(
            inquiry,
            (struct finding){
                .kind = FINDING_PEAK,
                .bytes = rows.total,
                .site = top->site,
                .summary = must_format("The peak is %s live, %s of it from %s", SIZE(rows.total),
                                       share_cell(top->of[FIGURE_BYTES_AT_PEAK], rows.total).text,
                                       top->label),
                .evidence = peak_evidence(inquiry),
                .next =
                    must_format("tarn report %s --format html -o report.html shows all its stacks",
                                inquiry->recording),
            });
    rows_free(&rows);
}

static void ask_of_fragmentation(struct inquiry *inquiry)
{
    const struct process *process = inquiry->largest;
    uint64_t live = process->counters.of[COUNTER_PEAK_LIVE_BYTES];
    uint64_t footprint = process->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
    uint64_t lost = excess(footprint, live);
    if (!process_was_routed(process) || lost < LEAST_FRAGMENTED || 2 * lost < live)
        return;
    /* A reserve or a spill beside idle memory leaves no growth to blame. */
    struct rows rows = rows_of_sites(&inquiry->analysis->sites, COLUMN_FORCED_BYTES);
    const struct row *top = rows.all.items;
    if (4 * rows.total >= lost)
        raise_finding(
            inquiry,
            (struct finding){
                .kind = FINDING_FRAGMENTATION,
                .is_problem = true,
                .bytes = lost,
                .site = top->site,
                .summary = must_format("Fragmentation costs %s: a footprint of %s for %s live",
                                       SIZE(lost), SIZE(footprint), SIZE(live)),
                .evidence = must_format("Idle memory lay in pieces too small for %s.", top->label),
                .next =
                    must_format("get long-lived buffers before temporaries, or try: tarn tune %s",
                                inquiry->recording),
            });
    rows_free(&rows);
}

static void ask_of_limit(struct inquiry *inquiry)
{
    const struct resident *resident = &inquiry->largest->resident;
    if (resident->bytes == 0)
        return;
    struct container container = container_of(inquiry->analysis, NULL);
    uint64_t need = container.need;
    uint64_t limit = container.limit;
    const uint64_t *parts = resident->parts;
    uint64_t routed = container_routed_need(inquiry->largest);
    uint64_t live = min_size(inquiry->largest->counters.of[COUNTER_PEAK_LIVE_BYTES], routed);
    bool rises = false;
    for (size_t index = 0; index < inquiry->findings.all.count; index++)
        rises |= inquiry->findings.all.items[index].bytes_per_cycle != 0;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_LIMIT,
            .bytes = need,
            .limit = limit,
            .summary = rises ? must_format("No container limit holds while memory rises; "
                                           "this run alone needs %lu MiB",
                                           limit / MIB)
                             : must_format("A container limit of %lu MiB covers this "
                                           "run: %s resident, and %d%% to spare",
                                           limit / MIB, SIZE(need), CONTAINER_HEADROOM_PERCENT),
            .evidence =
                container.unshared_limit != 0
                    ? must_format(CONTAINER_SHARING_NOTE, container.unshared_limit / MIB)
                    : must_format("%s: %s live, %s idle, %s small blocks, %s mapped files.",
                                  inquiry->analysis->processes.count == 1 ? "At its peak"
                                                                          : "In one process",
                                  SIZE(live), SIZE(routed - live), SIZE(parts[PART_UNROUTED]),
                                  SIZE(parts[PART_FILES])),
            .next = must_format("docker run --memory %lum, or limits.memory: %luMi", limit / MIB,
                                limit / MIB),
        });
}

void ask_what_is_large(struct inquiry *inquiry)
{
    ask_of_peak(inquiry);
    ask_of_fragmentation(inquiry);
    ask_of_limit(inquiry);
}
