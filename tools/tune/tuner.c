#include "tune/tuner.h"

#include <stdlib.h>

#include "base/arith.h"
#include "reader/folder.h"
#include "tune/habits.h"
#include "util/message.h"

/* The interposer holds whole huge pages anyway. */
#define RESERVE_STEP (2 * MIB)

struct process {
    char *path;
    struct prediction unplanned;
};

struct tuner {
    uint64_t limit;
    ARRAY(struct process) processes;
    size_t leader;
    struct plan proposal; /* the leader's */
};

static struct changes changes_for(const struct tuner *tuner, const struct plan *plan)
{
    static const uint64_t no_reserve = 0;
    return (struct changes){.reserve = &no_reserve, .limit = &tuner->limit, .plan = plan};
}

static bool leads(const struct prediction *a, const struct prediction *b)
{
    return a->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES] >
           b->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
}

static bool learn(struct reader *reader, void *context)
{
    static const struct plan no_plan;
    struct tuner *tuner = context;
    struct changes changes = changes_for(tuner, &no_plan);
    struct replay *replay = replay_create(reader_header(reader), &changes);
    struct habits habits = {0};
    for (const struct event *event; (event = reader_next(reader)) != NULL;) {
        replay_feed(replay, event);
        habits_feed(&habits, event);
    }
    struct process *process = ARRAY_PUSH(tuner->processes);
    *process = (struct process){must_format("%s", reader_name(reader)), replay_finish(replay)};
    if (tuner->processes.count == 1 ||
        leads(&process->unplanned, &tuner->processes.items[tuner->leader].unplanned)) {
        tuner->leader = tuner->processes.count - 1;
        tuner->proposal = (struct plan){0};
        habits_propose(&habits, &tuner->proposal);
    }
    habits_free(&habits);
    return true;
}

struct trial {
    struct changes changes;
    struct prediction prediction;
};

static bool run_trial(struct reader *reader, void *context)
{
    struct trial *trial = context;
    trial->prediction = replay_all(reader, &trial->changes);
    return true;
}

static struct prediction try_plan(const struct tuner *tuner, size_t process,
                                  const struct plan *plan)
{
    struct trial trial = {.changes = changes_for(tuner, plan)};
    recording_revisit(tuner->processes.items[process].path, run_trial, &trial);
    return trial.prediction;
}

static void choose_pools(const struct tuner *tuner, struct plan *plan)
{
    struct prediction best = tuner->processes.items[tuner->leader].unplanned;
    for (size_t index = 0; index < tuner->proposal.pool_count; index++) {
        plan->pools[plan->pool_count++] = tuner->proposal.pools[index];
        struct prediction tried = try_plan(tuner, tuner->leader, plan);
        if (tried.capacity <= best.capacity &&
            tried.counters.of[COUNTER_SPILLED_BYTES] <= best.counters.of[COUNTER_SPILLED_BYTES])
            best = tried;
        else
            plan->pool_count--;
    }
}

static void choose_reserve(const struct tuner *tuner, struct plan *plan)
{
    uint64_t capacity = 0;
    uint64_t dense = PLAN_TOUCH_ALL;
    for (size_t process = 0; process < tuner->processes.count; process++) {
        struct prediction tried = try_plan(tuner, process, plan);
        if (tried.matched || process == tuner->leader) {
            capacity = max_size(capacity, tried.capacity);
            dense = min_size(dense, tried.dense_prefix);
        }
    }
    plan->reserve = min_size(align_up(capacity, RESERVE_STEP), tuner->limit);
    plan->touch = dense < plan->reserve ? align_down(dense, RESERVE_STEP) : PLAN_TOUCH_ALL;
}

static void predict(const struct tuner *tuner, struct tuning *tuning)
{
    tuning->processes = tuner->processes.count;
    for (size_t process = 0; process < tuner->processes.count; process++) {
        struct prediction planned = try_plan(tuner, process, &tuning->plan);
        const struct prediction *unplanned = &tuner->processes.items[process].unplanned;
        if (!planned.matched)
            continue;
        tuning->matching++;
        counters_add(&tuning->before, &unplanned->counters);
        counters_add(&tuning->after, &planned.counters);
    }
}

bool tune_recordings(char *const *operands, uint64_t limit, struct tuning *tuning)
{
    struct tuner *tuner = must_alloc(1, sizeof *tuner);
    tuner->limit = limit;
    bool done = recordings_visit(operands, learn, tuner, NULL);
    if (done && tuner->proposal.match_count == 0) {
        say("%s holds no buffer to make a plan from; record again with a lower --threshold",
            operands[0]);
        done = false;
    }
    if (done) {
        *tuning = (struct tuning){.plan = tuner->proposal};
        tuning->plan.pool_count = 0;
        tuning->plan.limit = limit != TARN_NO_LIMIT ? max_size(limit, 1) : 0;
        choose_pools(tuner, &tuning->plan);
        choose_reserve(tuner, &tuning->plan);
        predict(tuner, tuning);
    }
    for (size_t process = 0; process < tuner->processes.count; process++)
        free(tuner->processes.items[process].path);
    free(tuner->processes.items);
    free(tuner);
    return done;
}
