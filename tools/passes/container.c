#include "passes/container.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "model/sums.h"

/* A sample can miss the peak, which the footprint never does. */
uint64_t container_routed_need(const struct process *process)
{
    const uint64_t *parts = process->resident.parts;
    const uint64_t *of = process->counters.of;
    uint64_t sampled = parts[PART_LIVE] + parts[PART_IDLE];
    uint64_t held = max_size(of[COUNTER_PEAK_FOOTPRINT_BYTES], of[COUNTER_PEAK_LIVE_BYTES]);
    return process->resident.all_touched ? max_size(held, sampled) : sampled;
}

static bool runs_as_other_starts(const struct process *process, const struct process *other)
{
    uint64_t start = other->header.monotonic_clock + other->first_time;
    uint64_t zero = process->header.monotonic_clock;
    /* Of one that did not exit, the last event need not be the end. */
    bool lasts = process->ending == ENDING_UNKNOWN;
    return process->container == other->container && zero + process->first_time <= start &&
           (lasts || start <= zero + process->last_time);
}

/* What a forked process shares. Its parent counts that, as far as the parent was sampled. */
struct inheritance {
    size_t family; /* the first process with the same parent */
    uint64_t uncounted;
};

static struct inheritance inheritance_of(const struct model *model, size_t index)
{
    const struct process *processes = model->processes.items;
    const struct process *child = &processes[index];
    struct inheritance result = {index, child->shared_bytes};
    for (size_t other = 0; child->shared_bytes != 0 && other < model->processes.count; other++) {
        const struct process *process = &processes[other];
        if (process->container == child->container &&
            process->header.parent_pid == child->header.parent_pid)
            result.family = min_size(result.family, other);
        if (process->header.pid == child->header.parent_pid && runs_as_other_starts(process, child))
            result.uncounted = excess(child->shared_bytes, process->resident.parts[PART_UNROUTED] +
                                                               container_routed_need(process));
    }
    return result;
}

static uint64_t private_need(const struct process *process, const uint64_t *footprint, bool shares)
{
    bool is_predicted = footprint != NULL && process->resident.all_touched;
    return excess(process->resident.parts[PART_UNROUTED], shares ? process->shared_bytes : 0) +
           (is_predicted ? *footprint : container_routed_need(process));
}

/* The most that the processes which ran in one container at one time need together. */
static uint64_t most_needed(const struct model *model, const uint64_t *footprints, bool shares)
{
    const struct process *processes = model->processes.items;
    size_t count = model->processes.count;
    struct inheritance *inherited = must_alloc(count, sizeof *inherited);
    uint64_t *counted = must_alloc(count, sizeof *counted); /* by family */
    for (size_t index = 0; shares && index < count; index++)
        inherited[index] = inheritance_of(model, index);
    uint64_t most = 0;
    for (size_t index = 0; index < count; index++) {
        uint64_t sum = 0;
        uint64_t files = 0; /* the processes map the same ones */
        memset(counted, 0, count * sizeof *counted);
        for (size_t other = 0; other < count; other++) {
            if (processes[other].container == processes[index].container)
                files = max_size(files, processes[other].resident.parts[PART_FILES]);
            if (!runs_as_other_starts(&processes[other], &processes[index]))
                continue;
            uint64_t *family = &counted[inherited[other].family];
            uint64_t more = excess(inherited[other].uncounted, *family);
            *family += more;
            sum += more + private_need(&processes[other],
                                       footprints != NULL ? &footprints[other] : NULL, shares);
        }
        most = max_size(most, sum + files);
    }
    free(inherited);
    free(counted);
    return most;
}

uint64_t container_limit_for(uint64_t need)
{
    return align_up(need + need / 100 * CONTAINER_HEADROOM_PERCENT, LIMIT_STEP);
}

struct container container_of(const struct model *model, const uint64_t *footprints)
{
    if (model_largest(model)->resident.bytes == 0)
        return (struct container){0};
    uint64_t need = most_needed(model, footprints, true);
    uint64_t unshared = most_needed(model, footprints, false);
    return (struct container){need, container_limit_for(need),
                              unshared > container_limit_for(need) ? container_limit_for(unshared)
                                                                   : 0};
}
