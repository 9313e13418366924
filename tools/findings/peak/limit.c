/* The memory limit that a container needs for this run. */
#include "findings/rules.h"
#include "passes/container.h"

void find_limit(struct rule_context *context)
{
    const struct resident *resident = &context->largest->resident;
    if (resident->bytes == 0)
        return;
    struct container container = container_of(context->model, NULL);
    uint64_t need = container.need;
    uint64_t limit = container.limit;
    const uint64_t *parts = resident->parts;
    uint64_t routed = container_routed_need(context->largest);
    uint64_t live = min_size(context->largest->counters.of[COUNTER_PEAK_LIVE_BYTES], routed);
    bool rises = false;
    for (size_t index = 0; index < context->findings.all.count; index++)
        rises |= context->findings.all.items[index].bytes_per_cycle != 0;
    add_finding(
        context,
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
            .evidence = container.unshared_limit != 0
                            ? must_format(CONTAINER_SHARING_NOTE, container.unshared_limit / MIB)
                            : must_format("%s: %s live, %s idle, %s small blocks, %s mapped files.",
                                          context->model->processes.count == 1 ? "At its peak"
                                                                               : "In one process",
                                          SIZE(live), SIZE(routed - live),
                                          SIZE(parts[PART_UNROUTED]), SIZE(parts[PART_FILES])),
            .next = must_format("docker run --memory %lum, or limits.memory: %luMi", limit / MIB,
                                limit / MIB),
        });
}
