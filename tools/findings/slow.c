/* Why is it slow? */
#include <stdlib.h>

#include "analysis/arenas.h"
#include "analysis/rows.h"
#include "base/arith.h"
#include "findings/rules.h"
#include "util/cells.h"

#define LEAST_REGROWN (16 * MIB)
#define LEAST_FOR_HUGE_PAGES (32 * MIB)
#define LEAST_ARENA (4 * MIB)

static void ask_of_spills(struct inquiry *inquiry)
{
    const struct analysis *analysis = inquiry->analysis;
    struct finding finding = {.kind = FINDING_SPILLS, .is_problem = true};
    uint64_t spills = 0;
    uint64_t limit = TARN_NO_LIMIT;
    for (size_t index = 0; index < analysis->processes.count; index++) {
        const struct process *process = &analysis->processes.items[index];
        if (!process_was_routed(process) || process->counters.of[COUNTER_SPILLS] == 0)
            continue;
        spills += process->counters.of[COUNTER_SPILLS];
        finding.bytes += process->counters.of[COUNTER_SPILLED_BYTES];
        if (process->limit != TARN_NO_LIMIT && process->needed_limit > process->limit) {
            limit = process->limit;
            finding.limit = max_size(finding.limit, align_up(process->needed_limit, MIB));
        }
    }
    if (finding.bytes == 0)
        return;
    struct rows rows = rows_of_sites(&analysis->sites, FIGURE_SPILLED_BYTES);
    finding.site = rows.all.items->site;
    finding.evidence =
        must_format("Each is faulted in anew; %s came from %s.",
                    SIZE(rows.all.items->of[FIGURE_SPILLED_BYTES]), rows.all.items->label);
    const char *count = spills == 1 ? "spill" : "spills";
    if (finding.limit != 0) {
        finding.summary =
            must_format("%s %s, %s in all, did not fit in the limit of %s", count_cell(spills).text,
                        count, SIZE(finding.bytes), SIZE(limit));
        finding.next = must_format("tarn run --limit %luM ends them", finding.limit / MIB);
    } else {
        finding.summary = must_format("%s %s, %s in all, found no room in the workspace",
                                      count_cell(spills).text, count, SIZE(finding.bytes));
        finding.next = must_format("lift the limit on address space (ulimit -v), and any --limit");
    }
    raise_finding(inquiry, finding);
    rows_free(&rows);
}

static char *stale_evidence(const struct process *process)
{
    const uint64_t *of = process->counters.of;
    if (process->plan.staleness == STALE_UNMATCHED)
        return must_format(
            "It never asked for the sizes that the plan matches, so got no reserve.");
    if (process->plan.staleness == STALE_OUTGROWN)
        return must_format("%s was live at the peak, and the plan reserves %s.",
                           SIZE(of[COUNTER_PEAK_LIVE_BYTES]), SIZE(process->plan.reserve));
    return must_format("%s of the bytes followed it, and it expects %lu%%.",
                       share_cell(of[COUNTER_PLANNED_BYTES], of[COUNTER_REQUESTED_BYTES]).text,
                       process->plan.expect);
}

static void ask_of_plan(struct inquiry *inquiry)
{
    const struct process *process = inquiry->analysis->processes.items;
    if (inquiry->analysis->counters.of[COUNTER_STALE_PLANS] == 0)
        return;
    while (process->plan.staleness == STALE_NOT)
        process++;
    const uint64_t *of = process->counters.of;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_STALE_PLAN,
            .is_problem = true,
            .bytes = of[COUNTER_REQUESTED_BYTES] - of[COUNTER_PLANNED_BYTES],
            .summary = must_format("The plan is stale: it no longer describes pid %u",
                                   process->header.pid),
            .evidence = stale_evidence(process),
            .next = must_format("tarn tune %s -o FILE writes a new one", inquiry->recording),
        });
}

static void ask_of_regrowth(struct inquiry *inquiry)
{
    struct rows rows = rows_of_sites(&inquiry->analysis->sites, COLUMN_REGROWN_BYTES);
    uint64_t requested = inquiry->analysis->counters.of[COUNTER_REQUESTED_BYTES];
    for (size_t index = 0; index < rows.all.count; index++) {
        const struct row *row = &rows.all.items[index];
        uint64_t bytes = row->of[COLUMN_REGROWN_BYTES];
        /* An interpreter's own lists grow like this too, at no cost worth a word. */
        if (bytes < max_size(LEAST_REGROWN, requested / 100))
            break;
        raise_finding(
            inquiry,
            (struct finding){
                .kind = FINDING_REGROWTH,
                .is_problem = true,
                .bytes = bytes,
                .site = row->site,
                .summary = must_format("A buffer is regrown on every step, by %s", row->label),
                .evidence = must_format(
                    "%s times a slightly larger one took its place, which copies %s in all.",
                    count_cell(row->of[COLUMN_REGROWTHS]).text, SIZE(bytes)),
                .next = must_format("allocate it once at its full size (%s here) and write into it",
                                    SIZE(row->site->behaviour.largest_regrown)),
            });
    }
    rows_free(&rows);
}

static void ask_of_huge_pages(struct inquiry *inquiry)
{
    const struct process *process = inquiry->largest;
    uint64_t footprint = process->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
    if (!process_was_routed(process) || process->header.huge_page_size != 0 ||
        footprint < LEAST_FOR_HUGE_PAGES)
        return;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_HUGE_PAGES,
            .is_problem = true,
            .bytes = footprint,
            .summary = must_format("Huge pages are off, so a footprint of %s lay on small pages",
                                   SIZE(footprint)),
            .evidence = must_format("That is %s pages to fault in. The machine's setting or the "
                                    "process's prctl forbids them.",
                                    count_cell(footprint / process->header.page_size).text),
            .next =
                must_format("echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"),
        });
}

static void raise_arena(struct inquiry *inquiry, const struct site *site, uint64_t bytes,
                        uint64_t blocks)
{
    const struct arena_rule *rule = site->arena;
    raise_finding(
        inquiry,
        (struct finding){
            .kind = FINDING_ARENA,
            .is_problem = rule->setting != NULL,
            .bytes = bytes,
            .site = site,
            .summary = must_format("%s keeps its own arena of %s, in %s block%s", rule->runtime,
                                   SIZE(bytes), count_cell(blocks).text, plural(blocks, "s")),
            .evidence = must_format("tarn sees the blocks, not the tensors in them. %s",
                                    rule->setting != NULL ? "Turned off, it hands them to tarn."
                                                          : "Expect little speed-up."),
            .next = must_format("%s", rule->setting != NULL
                                          ? rule->setting
                                          : "none: no setting hands these buffers to tarn"),
        });
}

static void ask_of_arenas(struct inquiry *inquiry)
{
    struct arena {
        const struct site *largest;
        uint64_t bytes;
        uint64_t blocks;
    };
    ARRAY(struct arena) arenas = {0};
    struct rows rows = rows_of_sites(&inquiry->analysis->sites, FIGURE_REQUESTED_BYTES);
    for (size_t index = 0; index < rows.all.count; index++) {
        const struct row *row = &rows.all.items[index];
        if (row->site->arena == NULL)
            continue;
        size_t place = 0;
        while (place < arenas.count && arenas.items[place].largest->arena != row->site->arena)
            place++;
        if (place == arenas.count)
            ARRAY_PUSH(arenas)->largest = row->site;
        arenas.items[place].bytes += row->of[FIGURE_REQUESTED_BYTES];
        arenas.items[place].blocks += row->of[FIGURE_GETS];
    }
    for (size_t place = 0; place < arenas.count; place++)
        if (arenas.items[place].bytes >= LEAST_ARENA)
            raise_arena(inquiry, arenas.items[place].largest, arenas.items[place].bytes,
                        arenas.items[place].blocks);
    free(arenas.items);
    rows_free(&rows);
}

void ask_what_is_slow(struct inquiry *inquiry)
{
    ask_of_spills(inquiry);
    ask_of_plan(inquiry);
    ask_of_regrowth(inquiry);
    ask_of_huge_pages(inquiry);
    ask_of_arenas(inquiry);
}
