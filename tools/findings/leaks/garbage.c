/* The buffers of many requests that sit in reference cycles until Python's collector runs. */
#include <stdlib.h>

#include "findings/rules.h"

#define LEAST_REQUESTS 4 /* between two collections */

void find_garbage(struct rule_context *context)
{
    const struct sites *sites = &context->model->sites;
    const struct cause *cause = &CAUSES[CAUSE_REFERENCE_CYCLE];
    struct burst worst = {0};
    uint64_t collections = 0;
    for (size_t index = 0; index < sites->all.count; index++) {
        const struct site_behaviour *behaviour = &sites->all.items[index]->behaviour;
        if (behaviour->bursts == 0 || !cause_matches(cause, sites, sites->all.items[index]))
            continue;
        collections += behaviour->bursts;
        worst = behaviour->burst.bytes > worst.bytes ? behaviour->burst : worst;
    }
    /* A model that is replaced is collected too, but its buffers are not one to a request. */
    const struct process *process = context->largest;
    if (collections == 0 || process->cycles.count < LEAST_REQUESTS * collections ||
        worst.span < process->last_time / process->cycles.count * LEAST_REQUESTS ||
        worst.span < worst.longest_life / 2 ||
        worst.bytes < process->counters.of[COUNTER_PEAK_LIVE_BYTES] / 5)
        return;
    char *label = site_label(worst.largest);
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_GARBAGE,
            .is_problem = true,
            .bytes = worst.bytes,
            .site = worst.largest,
            .summary = must_format("%s waits for Python's garbage collector, from %s",
                                   SIZE(worst.bytes), label),
            .evidence = must_format("One collection freed %s buffers that had piled up over %s.",
                                    count_cell(worst.buffers).text, time_cell(worst.span).text),
            .next = cause_advice(cause, context->model),
        });
    free(label);
}
