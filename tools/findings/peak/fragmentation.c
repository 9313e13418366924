/* A footprint far above the live bytes, because idle memory lay in pieces. */
#include "findings/rules.h"

#define LEAST_FRAGMENTED (32 * MIB)

void find_fragmentation(struct rule_context *context)
{
    const struct process *process = context->largest;
    uint64_t live = process->counters.of[COUNTER_PEAK_LIVE_BYTES];
    uint64_t footprint = process->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
    uint64_t lost = excess(footprint, live);
    if (!process_was_routed(process) || lost < LEAST_FRAGMENTED || 2 * lost < live)
        return;
    /* A reserve or a spill beside idle memory leaves no growth to blame. */
    struct rows rows = rows_of_sites(&context->model->sites, COLUMN_FORCED_BYTES);
    const struct row *top = rows.all.items;
    if (4 * rows.total >= lost)
        add_finding(
            context,
            (struct finding){
                .kind = FINDING_FRAGMENTATION,
                .is_problem = true,
                .bytes = lost,
                .site = top->site,
                .summary = must_format("Fragmentation costs %s: tarn held %s for %s in use",
                                       SIZE(lost), SIZE(footprint), SIZE(live)),
                .evidence = must_format("Idle memory lay in pieces too small for %s.", top->label),
                .next = must_format(
                    "allocate long-lived buffers before temporaries, or try: tarn tune %s",
                    context->recording),
            });
    rows_free(&rows);
}
