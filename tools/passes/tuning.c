#include "passes/tuning.h"

#include <stdlib.h>
#include <string.h>

#include "reader/folder.h"

/* A process with less than this fraction of the busiest one's traffic does not serve. */
#define IDLE_SHARE 8

/* The biggest that serves: a master that only loads the model needs no plan. */
static const struct process *choose_leader(const struct model *model)
{
    const struct process *first = model->processes.items;
    const struct process *end = first + model->processes.count;
    uint64_t busiest = 0;
    for (const struct process *process = first; process < end; process++)
        busiest = max_size(busiest, process->counters.of[COUNTER_REQUESTED_BYTES]);
    const struct process *leader = NULL;
    for (const struct process *process = first; process < end; process++) {
        const uint64_t *of = process->counters.of;
        if (of[COUNTER_REQUESTED_BYTES] >= busiest / IDLE_SHARE &&
            (leader == NULL ||
             of[COUNTER_PEAK_LIVE_BYTES] > leader->counters.of[COUNTER_PEAK_LIVE_BYTES]))
            leader = process;
    }
    return leader;
}

/* It has the leader's parent and command, and a share of the requests. */
static bool is_peer_of(const struct process *process, const struct process *leader)
{
    bool alike = process != leader && process->header.parent_pid == leader->header.parent_pid &&
                 process->command.count == leader->command.count &&
                 process->counters.of[COUNTER_REQUESTED_BYTES] >=
                     leader->counters.of[COUNTER_REQUESTED_BYTES] / IDLE_SHARE;
    for (size_t word = 0; alike && word < leader->command.count; word++)
        alike = strcmp(process->command.items[word], leader->command.items[word]) == 0;
    return alike;
}

/* The last third of the cycles is kept for the check. */
static void hold_out_cycles(const struct cycles *cycles, struct tune_input *input,
                            struct tune_result *result)
{
    result->cycles = cycles->count;
    if (cycles->listed.count < TUNE_LEAST_CYCLES)
        return;
    size_t learnt = cycles->listed.count - cycles->listed.count / 3;
    input->learn_until = cycles->listed.items[learnt].start;
    result->tuning.check.cycles = cycles->count - learnt;
}

bool tune_model(const struct model *model, uint64_t limit, struct tune_result *result)
{
    size_t count = model->processes.count;
    const struct process *recorded = model->processes.items;
    const struct process *leader = choose_leader(model);
    struct tune_process *processes = must_alloc(count, sizeof *processes);
    for (size_t index = 0; index < count; index++)
        processes[index] = (struct tune_process){
            .log = recording_log(recorded[index].file, recorded[index].events),
            .first_time = recorded[index].first_time,
            .is_peer = is_peer_of(&recorded[index], leader),
        };
    struct tune_input input = {
        processes, count, &processes[leader - recorded], TUNE_WHOLE_RUN, leader->header.page_size,
        limit};
    hold_out_cycles(&leader->cycles, &input, result);
    bool done = tune_plan(&input, &result->tuning);

    uint64_t *footprints = must_alloc(count, sizeof *footprints);
    for (size_t index = 0; index < count; index++)
        footprints[index] = processes[index].planned_footprint;
    result->container = container_of(model, footprints);
    result->reserves = library_reserves_add(&model->objects, &result->tuning.plan);
    free(footprints);
    free(processes);
    return done;
}
