#include "analysis/container.h"

#include <string.h>

#include "base/arith.h"
#include "util/files.h"

#define LIMIT_STEP (16 * MIB)

/* A sample can miss the peak, which the footprint never does. */
uint64_t container_routed_need(const struct process *process)
{
    const uint64_t *parts = process->resident.parts;
    const uint64_t *of = process->counters.of;
    uint64_t sampled = parts[PART_LIVE] + parts[PART_IDLE];
    uint64_t held = max_size(of[COUNTER_PEAK_FOOTPRINT_BYTES], of[COUNTER_PEAK_LIVE_BYTES]);
    return process->resident.all_touched ? max_size(held, sampled) : sampled;
}

static bool in_one_folder(const char *a, const char *b)
{
    size_t length = (size_t)(path_name(a) - a);
    return length == (size_t)(path_name(b) - b) && strncmp(a, b, length) == 0;
}

static bool runs_as_other_starts(const struct process *process, const struct process *other)
{
    uint64_t moment = other->header.monotonic_clock + other->first_time;
    uint64_t zero = process->header.monotonic_clock;
    /* Of one that did not exit, the last event need not be the end. */
    bool lasts = process->ending == ENDING_UNKNOWN && in_one_folder(process->file, other->file);
    return zero + process->first_time <= moment && (lasts || moment <= zero + process->last_time);
}

/* The most that the processes which ran at one time need together. They share their files. */
struct container container_of(const struct analysis *analysis, const uint64_t *footprints)
{
    uint64_t most = 0;
    uint64_t files = 0;
    const struct process *processes = analysis->processes.items;
    if (analysis_largest(analysis)->resident.bytes == 0)
        return (struct container){0};
    for (size_t index = 0; index < analysis->processes.count; index++) {
        uint64_t sum = 0;
        for (size_t other = 0; other < analysis->processes.count; other++) {
            const struct process *process = &processes[other];
            if (!runs_as_other_starts(process, &processes[index]))
                continue;
            bool is_predicted = footprints != NULL && process->resident.all_touched;
            sum += process->resident.parts[PART_UNROUTED] +
                   (is_predicted ? footprints[other] : container_routed_need(process));
        }
        most = max_size(most, sum);
        files = max_size(files, processes[index].resident.parts[PART_FILES]);
    }
    uint64_t need = most + files;
    return (struct container){need,
                              align_up(need + need / 100 * CONTAINER_HEADROOM_PERCENT, LIMIT_STEP)};
}
