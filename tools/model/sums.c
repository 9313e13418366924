#include "model/sums.h"

const struct process *model_largest(const struct model *model)
{
    const struct process *largest = model->processes.items;
    for (size_t index = 1; index < model->processes.count; index++) {
        const struct process *process = &model->processes.items[index];
        if (process->counters.of[COUNTER_PEAK_LIVE_BYTES] >
            largest->counters.of[COUNTER_PEAK_LIVE_BYTES])
            largest = process;
    }
    return largest;
}

bool is_child_of(const struct process *child, const struct process *parent)
{
    return child->container == parent->container && child->header.parent_pid == parent->header.pid;
}

static bool began_after_cycles(const struct process *worker, const struct process *master)
{
    const struct cycles *cycles = &master->cycles;
    return master->header.monotonic_clock + cycles->listed.items[cycles->listed.count - 1].start <
           worker->header.monotonic_clock;
}

static bool serves_for(const struct process *worker, const struct process *master)
{
    const struct cycles *cycles = &master->cycles;
    if (!is_child_of(worker, master) || worker->cycles.count == 0 || cycles->listed.count == 0)
        return false;
    if (cycles->source == CYCLES_BY_REPETITION)
        return worker->counters.of[COUNTER_REQUESTED_BYTES] >
               master->counters.of[COUNTER_REQUESTED_BYTES];
    /* The master warmed the model up, and made no call once it had a worker. */
    return worker->cycles.source == cycles->source && began_after_cycles(worker, master);
}

bool only_preloads(const struct model *model, const struct process *process)
{
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *worker = &model->processes.items[index];
        if (process->cycles.source == CYCLES_BY_REPETITION && serves_for(worker, process) &&
            began_after_cycles(worker, process))
            return true;
    }
    return false;
}

bool cycles_count_in_sum(const struct process *processes, size_t count, size_t index,
                         enum cycle_source strongest)
{
    enum cycle_source source = processes[index].cycles.source;
    if (source != CYCLES_NONE && source != strongest)
        return false;
    for (size_t other = 0; source <= CYCLES_BY_CALLS && other < count; other++) {
        if (serves_for(&processes[other], &processes[index]))
            return false;
    }
    return true;
}

struct cycles cycles_sum(const struct process *processes, size_t count)
{
    struct cycles sum = {0};
    for (size_t index = 0; index < count; index++) {
        const struct cycles *cycles = &processes[index].cycles;
        sum.source = cycles->source > sum.source ? cycles->source : sum.source;
    }
    for (size_t index = 0; index < count; index++) {
        const struct cycles *cycles = &processes[index].cycles;
        if (!cycles_count_in_sum(processes, count, index, sum.source))
            continue;
        sum.count += cycles->count;
        sum.is_doubtful |= cycles->is_doubtful;
        sum.warm_up += cycles->warm_up;
        for (size_t phase = 0; phase < PHASE_COUNT; phase++)
            cycle_stats_merge(&sum.phases[phase], &cycles->phases[phase]);
    }
    return sum;
}

uint64_t model_scratch_bytes(const struct model *model)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < model->sites.all.count; index++) {
        const struct site *site = model->sites.all.items[index];
        if (site->is_scratch)
            bytes += site->usage.of[FIGURE_REQUESTED_BYTES] - site->usage.of[FIGURE_TYPED_BYTES];
    }
    return bytes;
}

uint64_t model_typed_bytes(const struct model *model)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < model->types.all.count; index++)
        bytes += model->types.all.items[index]->usage.of[FIGURE_TYPED_BYTES];
    return bytes;
}

size_t model_count_flagged(const struct model *model, uint32_t flags)
{
    size_t count = 0;
    for (size_t index = 0; index < model->processes.count; index++)
        count += (model->processes.items[index].header.flags & flags) != 0;
    return count;
}

size_t model_count_damaged(const struct model *model)
{
    size_t count = 0;
    for (size_t index = 0; index < model->processes.count; index++)
        count += model->processes.items[index].damage != NULL;
    return count;
}
