#include "passes/tuning.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "reader/folder.h"

/* A process with less than this fraction of the busiest one's traffic does not serve. */
#define IDLE_SHARE 8

/* A reading may catch a buffer that is being filled. It counts as untouched if the last so many
 * readings agree. */
#define AGREEING_READINGS 3

static bool has_forked(const struct process *parent, const struct process *child)
{
    return parent != child && (child->header.flags & RECORDING_FORKED) != 0 &&
           child->header.parent_pid == parent->header.pid && parent->container == child->container;
}

/* Loading can be as much traffic as a short run's requests. But a master leaves those to the
 * processes that it forks, which together are busier than it. */
static bool is_master(const struct model *model, const struct process *process)
{
    uint64_t forked = 0;
    for (size_t index = 0; index < model->processes.count; index++) {
        const struct process *other = &model->processes.items[index];
        if (has_forked(process, other))
            forked += other->counters.of[COUNTER_REQUESTED_BYTES];
    }
    return forked > process->counters.of[COUNTER_REQUESTED_BYTES];
}

/* The biggest that serves: a master that only loads the model needs no plan. */
static const struct process *choose_leader(const struct model *model)
{
    const struct process *first = model->processes.items;
    const struct process *end = first + model->processes.count;
    uint64_t busiest = 0;
    for (const struct process *process = first; process < end; process++)
        busiest = max_size(busiest, process->counters.of[COUNTER_REQUESTED_BYTES]);
    const struct process *leader = NULL;
    const struct process *master = NULL; /* in case none of its workers counts as busy */
    for (const struct process *process = first; process < end; process++) {
        const uint64_t *of = process->counters.of;
        if (of[COUNTER_REQUESTED_BYTES] < busiest / IDLE_SHARE)
            continue;
        const struct process **best = is_master(model, process) ? &master : &leader;
        if (*best == NULL ||
            of[COUNTER_PEAK_LIVE_BYTES] > (*best)->counters.of[COUNTER_PEAK_LIVE_BYTES])
            *best = process;
    }
    return leader != NULL ? leader : master;
}

/* Of a process that did not exit, the last event need not be the end. */
static uint64_t end_time_of(const struct model *model, const struct process *process)
{
    uint64_t end = process->last_time;
    for (size_t index = 0; process->ending == ENDING_UNKNOWN && index < model->processes.count;
         index++) {
        const struct process *other = &model->processes.items[index];
        if (process->container == other->container)
            end = max_size(end, excess(other->header.monotonic_clock + other->last_time,
                                       process->header.monotonic_clock));
    }
    return end;
}

uint64_t untouched_in(const struct account *account)
{
    if (account->scope <= ACCOUNT_SAMPLE || account->end + 1 < AGREEING_READINGS)
        return 0;
    uint64_t sum = 0;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        uint64_t least = owner->kind == OWNER_BUFFERS ? UINT64_MAX : 0;
        for (size_t back = 0; back < AGREEING_READINGS; back++) {
            const struct owner_share *share = &owner->shares[account->end - back];
            least = min_size(least, excess(share->requested, share->bytes));
        }
        sum += least;
    }
    return sum;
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

/* Containers have unrelated clocks, and share no limit. So each is moved to after the one before,
 * where nothing of the two adds up. */
static void set_one_after_another(struct tune_process *processes, size_t count)
{
    uint64_t free_from = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t start = UINT64_MAX;
        for (; end < count && processes[end].container == processes[first].container; end++)
            start = min_size(start, processes[end].time_zero);
        uint64_t shift = first != 0 ? free_from - start : 0;
        for (size_t index = first; index < end; index++) {
            processes[index].time_zero += shift;
            free_from = max_size(free_from, processes[index].time_zero + processes[index].end_time +
                                                NS_PER_SECOND);
        }
    }
}

bool tune_model(const struct model *model, uint64_t limit, uint64_t untouched,
                struct tune_result *result)
{
    size_t count = model->processes.count;
    const struct process *recorded = model->processes.items;
    const struct process *leader = choose_leader(model);
    struct tune_process *processes = must_alloc(count, sizeof *processes);
    for (size_t index = 0; index < count; index++)
        processes[index] = (struct tune_process){
            .log = recording_log(recorded[index].file, recorded[index].events),
            .container = recorded[index].container,
            .time_zero = recorded[index].header.monotonic_clock,
            .first_time = recorded[index].first_time,
            .end_time = end_time_of(model, &recorded[index]),
            .is_peer = is_peer_of(&recorded[index], leader),
            .is_master = has_forked(&recorded[index], leader),
        };
    set_one_after_another(processes, count);
    struct tune_input input = {processes,
                               count,
                               &processes[leader - recorded],
                               TUNE_WHOLE_RUN,
                               leader->header.page_size,
                               limit,
                               untouched};
    hold_out_cycles(&leader->cycles, &input, result);
    bool done = tune_plan(&input, &result->tuning);
    result->tuning.containers = model->last_container + 1;

    uint64_t *footprints = must_alloc(count, sizeof *footprints);
    for (size_t index = 0; index < count; index++)
        footprints[index] = processes[index].planned_footprint;
    result->container = container_of(model, footprints);
    result->reserves = library_reserves_add(&model->objects, &result->tuning.plan);
    free(footprints);
    free(processes);
    return done;
}
