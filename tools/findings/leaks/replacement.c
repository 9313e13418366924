/* A recording that began in a running process does not see older small blocks being freed. So a
 * full cache that replaces its entries looks like a leak, unless the process has not grown. */
#include <stdlib.h>

#include "findings/rules.h"
#include "passes/account/lineage.h"

/* Counts shared pages in full, as a worker's copy of one is no growth. */
static uint64_t resident_of(const struct process_reading *seen, const struct holdings *holdings,
                            bool of_buffers)
{
    uint64_t bytes = 0;
    size_t place = 0;
    for (size_t index = 0; index < seen->runs.count; index++) {
        const struct page_run *run = &seen->runs.items[index];
        while (place + 1 < seen->areas.count && seen->areas.items[place + 1].start <= run->start)
            place++;
        bool is_buffers = run->start + run->size / 2 - holdings->base < holdings->range;
        bool is_tarns = place < seen->areas.count && (seen->areas.items[place].kind == AREA_TARN ||
                                                      seen->areas.items[place].kind == AREA_STATIC);
        bytes += is_buffers == of_buffers && !is_tarns ? run->size : 0;
    }
    return bytes;
}

/* From the last reading before the leak's time, to the highest since. */
static uint64_t growth_of(const struct model *model, const struct process *process,
                          const struct leak *leak)
{
    uint64_t start = process->header.monotonic_clock + excess(process->last_time, leak->duration);
    uint64_t from = 0;
    uint64_t most = 0;
    for (size_t index = 0; index < model->readings.all.count; index++) {
        const struct process_reading *seen =
            reading_find(&model->readings.all.items[index], process->header.pid);
        if (seen == NULL || lineage_recording(model, seen, seen->time) != process)
            continue;
        uint64_t bytes = resident_of(seen, &process->holdings, leak->kind == OWNER_BUFFERS);
        if (from == 0 || seen->time <= start)
            from = most = bytes;
        most = max_size(most, bytes);
    }
    return most - from;
}

static bool may_be_replacing(const struct model *model, const struct leak *leak)
{
    /* growth.c has checked the total of the buffers, which is exact. */
    if (leak->site == NULL || leak->duration == 0 || leak->is_level || leak->is_on_device)
        return false;
    uint64_t growth = 0;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        if (leak->process != NULL && leak->process != process)
            continue;
        if (!process->holdings.is_attached)
            return false;
        growth += growth_of(model, process, leak);
    }
    return growth < excess(leak->to, leak->from) / 2;
}

void doubt_replacement(struct rule_context *context)
{
    struct leak largest = {0};
    size_t kept = 0;
    for (size_t index = 0; index < context->leaks.count; index++) {
        struct leak leak = context->leaks.items[index];
        if (!may_be_replacing(context->model, &leak))
            context->leaks.items[kept++] = leak;
        else if (leak.bytes > largest.bytes)
            largest = leak;
    }
    context->leaks.count = kept;
    if (largest.site == NULL || kept != 0)
        return;
    char *label = site_label(largest.site);
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_INCONCLUSIVE,
            .site = largest.site,
            .summary = must_format("%s%s from %s stayed, but the process did not grow",
                                   largest.is_estimate ? "~" : "", SIZE(largest.bytes), label),
            .evidence = must_format("It replaces what is from before the recording, as a "
                                    "full cache does, or fills free memory."),
            .next = must_format("record for several times as long"),
        });
    free(label);
}
