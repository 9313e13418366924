#include "passes/account/lineage.h"

#include <stdlib.h>

#define MOST_GENERATIONS 8

const struct process *lineage_recording(const struct model *model,
                                        const struct process_reading *process, uint64_t time)
{
    const struct process *latest = NULL;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *one = &model->processes.items[index];
        uint64_t began = one->header.monotonic_clock;
        if (one->header.pid == process->pid && began <= time &&
            began + START_PRECISION >= process->started &&
            (latest == NULL || began > latest->header.monotonic_clock))
            latest = one;
    }
    /* A forked process that has since called exec holds nothing of what it had. */
    bool is_replaced = latest != NULL && (latest->header.flags & RECORDING_FORKED) != 0 &&
                       !process->is_forked && time == process->time;
    return is_replaced ? NULL : latest;
}

static bool is_same(const struct process_reading *a, const struct process_reading *b)
{
    return a != NULL && a->started < b->started + START_PRECISION &&
           b->started < a->started + START_PRECISION;
}

/* From the first reading that has both, since an orphan gets another parent. */
static const struct process_reading *parent_of(const struct readings *readings,
                                               const struct process_reading *child)
{
    for (size_t index = 0; index < readings->all.count; index++) {
        const struct reading *reading = &readings->all.items[index];
        const struct process_reading *seen = reading_find(reading, child->pid);
        if (is_same(seen, child))
            return reading_find(reading, seen->parent);
    }
    return NULL;
}

/* Whether the process still runs beside its parent or a sibling, from whose pages its own differ.
 * An OOM kill often takes the parent, and the workers go on. */
static bool has_kin(const struct readings *readings, const struct reading *reading,
                    const struct process_reading *child, const struct process_reading *parent)
{
    if (is_same(reading_find(reading, parent->pid), parent))
        return true;
    for (size_t index = 0; index < reading->processes.count; index++) {
        const struct process_reading *other = &reading->processes.items[index];
        const struct process_reading *its_parent =
            other->pid != child->pid && other->is_forked ? parent_of(readings, other) : NULL;
        if (its_parent != NULL && its_parent->pid == parent->pid && is_same(its_parent, parent))
            return true;
    }
    return false;
}

static int by_address(const void *a, const void *b)
{
    return larger_first(((const struct held *)b)->holding->address,
                        ((const struct held *)a)->holding->address);
}

static void gather(struct lineage *lineage, const struct holdings *holdings, uint64_t time,
                   struct held as)
{
    for (size_t index = 0; index < holdings->all.count; index++) {
        as.holding = &holdings->all.items[index];
        if (holding_is_live(as.holding, time) && as.holding->source.kind != DOMAIN_DEVICE)
            *ARRAY_PUSH(lineage->all) = as;
    }
}

struct lineage lineage_of(const struct model *model, const struct reading *reading,
                          const struct process_reading *process)
{
    struct lineage lineage = {.own = lineage_recording(model, process, process->time)};
    const struct process *recording = lineage.own;
    for (size_t index = 0; recording != NULL && index < recording->holdings.freed.count; index++)
        if (holding_is_live(&recording->holdings.freed.items[index], process->time))
            ARRAY_PUSH(lineage.freed)->holding = &recording->holdings.freed.items[index];
    uint64_t time = process->time;
    for (struct held as = {0}; as.generation < MOST_GENERATIONS; as.generation++) {
        if (recording != NULL) {
            gather(&lineage, &recording->holdings, time, as);
            if (lineage.settings == NULL || lineage.settings->small_source == NULL)
                lineage.settings = &recording->holdings;
        }
        const struct process_reading *parent =
            process->is_forked ? parent_of(&model->readings, process) : NULL;
        if (parent == NULL)
            break;
        time = process->started + START_PRECISION;
        if (recording != NULL)
            time = min_size(time, recording->header.monotonic_clock);
        /* Whoever shares the parent's pages also shares those that the parent inherited. */
        as.is_copy |= has_kin(&model->readings, reading, process, parent);
        process = parent;
        recording = lineage_recording(model, parent, time);
    }
    if (lineage.own == NULL || (lineage.own->header.flags & RECORDING_FORKED) != 0)
        ARRAY_SORT(lineage.all, by_address);
    return lineage;
}
