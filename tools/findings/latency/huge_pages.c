/* A large footprint without transparent huge pages. */
#include "findings/rules.h"

#define LEAST_FOR_HUGE_PAGES (32 * MIB)

void find_huge_pages(struct rule_context *context)
{
    const struct process *process = context->largest;
    uint64_t footprint = process->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
    if (!process_was_routed(process) || process->header.huge_page_size != 0 ||
        (process->header.flags & RECORDING_SMALL_PAGES) != 0 || footprint < LEAST_FOR_HUGE_PAGES)
        return;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_HUGE_PAGES,
            .is_problem = true,
            .bytes = footprint,
            .summary = must_format(
                "Transparent huge pages are off, so %s of big buffers lay on small pages",
                SIZE(footprint)),
            .evidence = must_format("That is %s pages to fault in. The machine's setting or the "
                                    "process's prctl forbids them.",
                                    count_cell(footprint / process->header.page_size).text),
            .next =
                must_format("echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"),
        });
}
