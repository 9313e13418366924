#include "plan/tune/tuner.h"

#include <stdlib.h>

#include "plan/tune/size_profile.h"
#include "plan/tune/steps.h"
#include "util/log.h"

/* The interposer holds whole huge pages anyway. */
#define RESERVE_STEP (2 * MIB)

struct tuner {
    struct tune_input input;
    struct trace trace;
    struct size_profile profile;
    struct plan proposal; /* matches, and candidates for the pool */
    struct plan candidate;
    struct prediction *unplanned; /* by process */
    bool has_failed;              /* and logged why; every later trial is empty */
};

struct trial {
    const struct tune_process *process;
    struct changes changes;
    uint64_t split;
    struct prediction early; /* up to the split */
    struct prediction whole;
};

static uint64_t footprint_of(const struct prediction *prediction)
{
    return prediction->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
}

static bool run_trial(struct event_source *source, void *context)
{
    struct trial *trial = context;
    struct replay *replay = replay_create(&source->header, &trial->changes);
    const struct event *event = source_next_routed(source);
    bool starts_alike = event == NULL || event->time == trial->process->first_time;
    for (; event != NULL && event->time < trial->split; event = source_next_routed(source))
        replay_feed(replay, event);
    trial->early = replay_so_far(replay);
    for (; event != NULL; event = source_next_routed(source))
        replay_feed(replay, event);
    trial->whole = replay_finish(replay);
    if (starts_alike && source->events == trial->process->log.events)
        return true;
    log_line("%s changed during tuning (if its window is still moving, tune from a copy)",
             trial->process->log.name);
    return false;
}

/* Trials compare only over the same events: those that the first reading saw. */
static void revisit(struct tuner *tuner, const struct tune_process *process,
                    source_visitor *visitor, void *context)
{
    if (!tuner->has_failed)
        tuner->has_failed = !process->log.visit(&process->log, visitor, context);
}

static struct trial try_plan(struct tuner *tuner, const struct tune_process *process,
                             const struct plan *plan)
{
    static const uint64_t NO_RESERVE = 0;
    struct trial trial = {
        .process = process,
        .changes = {.reserve = &NO_RESERVE,
                    .limit = &tuner->input.limit,
                    .plan = plan,
                    .drops_plan = true},
        .split = process == tuner->input.leader ? tuner->input.learn_until : TUNE_WHOLE_RUN,
    };
    revisit(tuner, process, run_trial, &trial);
    return trial;
}

static bool study_leader(struct event_source *source, void *context)
{
    struct tuner *tuner = context;
    const struct event *event;
    while ((event = source_next_routed(source)) != NULL && event->time < tuner->input.learn_until) {
        size_profile_feed(&tuner->profile, event);
        trace_feed(&tuner->trace, event);
    }
    return true;
}

static bool study_worker(struct event_source *source, void *context)
{
    struct size_profile profile = {0};
    for (const struct event *event; (event = source_next_routed(source)) != NULL;)
        size_profile_feed(&profile, event);
    size_profile_compare(context, &profile);
    size_profile_free(&profile);
    return true;
}

static void learn(struct tuner *tuner)
{
    revisit(tuner, tuner->input.leader, study_leader, tuner);
    for (size_t index = 0; index < tuner->input.count; index++) {
        const struct tune_process *process = &tuner->input.processes[index];
        if (process->is_peer)
            revisit(tuner, process, study_worker, &tuner->profile);
    }
    size_profile_propose(&tuner->profile, &tuner->proposal);
    size_profile_free(&tuner->profile);
}

static bool is_no_worse(const struct prediction *tried, const struct prediction *best)
{
    uint64_t spilled = tried->counters.of[COUNTER_SPILLED_BYTES];
    uint64_t least = best->counters.of[COUNTER_SPILLED_BYTES];
    return spilled != least ? spilled < least : footprint_of(tried) <= footprint_of(best);
}

static bool add_pools(struct tuner *tuner, struct plan *plan)
{
    struct prediction best = try_plan(tuner, tuner->input.leader, plan).early;
    for (size_t index = 0; index < tuner->proposal.pool_count; index++) {
        plan->pools[plan->pool_count++] = tuner->proposal.pools[index];
        struct prediction tried = try_plan(tuner, tuner->input.leader, plan).early;
        if (tried.high_water <= best.high_water && is_no_worse(&tried, &best))
            best = tried;
        else
            plan->pool_count--;
    }
    return plan->pool_count != 0;
}

static bool lay_out(struct tuner *tuner, enum layout_kind kind, struct plan *plan)
{
    size_t page_size = max_size(tuner->input.page_size, 4 * KIB);
    *plan = tuner->proposal;
    plan->pool_count = 0;
    plan->limit = tuner->input.limit != TARN_NO_LIMIT ? max_size(tuner->input.limit, 1) : 0;
    switch (kind) {
    case LAYOUT_POOLS:
        return add_pools(tuner, plan);
    case LAYOUT_LONG_LIVED:
        return steps_for_long_lived(&tuner->trace, page_size, plan);
    case LAYOUT_SEQUENCE:
        return steps_for_sequence(&tuner->trace, page_size, plan);
    default:
        return true;
    }
}

static void note_check(struct tuning *tuning, const struct trial *trial)
{
    if (tuning->check.cycles == 0)
        return;
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        tuning->check.counters.of[counter] =
            excess(trial->whole.counters.of[counter], trial->early.counters.of[counter]);
    tuning->check.footprint_rise = footprint_of(&trial->whole) - footprint_of(&trial->early);
}

static void choose_layout(struct tuner *tuner, struct tuning *tuning)
{
    struct trial best = {0};
    for (enum layout_kind kind = LAYOUT_NONE; kind < LAYOUT_COUNT; kind++) {
        if (!lay_out(tuner, kind, &tuner->candidate))
            continue;
        struct trial tried = try_plan(tuner, tuner->input.leader, &tuner->candidate);
        if (kind != LAYOUT_NONE && !is_no_worse(&tried.early, &best.early))
            continue;
        best = tried;
        tuning->layout = kind;
        tuning->plan = tuner->candidate;
    }
    note_check(tuning, &best);
}

/* The reserve has the addresses that the biggest process needs, and the pages that all do. */
static void size_reserve(struct tuner *tuner, struct plan *plan)
{
    uint64_t high_water = 0;
    uint64_t touch = PLAN_TOUCH_ALL;
    uint64_t expect = 100;
    plan->reserve = 0;
    for (size_t index = 0; index < tuner->input.count; index++) {
        const struct tune_process *process = &tuner->input.processes[index];
        struct prediction tried = try_plan(tuner, process, plan).whole;
        const uint64_t *of = tried.counters.of;
        if (!tried.matched && process != tuner->input.leader)
            continue;
        high_water = max_size(high_water, tried.high_water);
        touch = min_size(touch, min_size(tried.dense_prefix, footprint_of(&tried)));
        /* Where shapes vary, the next run's peak may be a little lower. */
        if (plan->cycle_length == 0)
            touch = min_size(touch, of[COUNTER_PEAK_LIVE_BYTES] / 8 * 7);
        expect =
            min_size(expect, of[COUNTER_PLANNED_BYTES] / (of[COUNTER_REQUESTED_BYTES] / 100 + 1));
    }
    plan->reserve = min_size(align_up(high_water, RESERVE_STEP), tuner->input.limit);
    plan->touch = touch < plan->reserve ? align_down(touch, RESERVE_STEP) : PLAN_TOUCH_ALL;
    plan->expect = plan->cycle_length != 0 ? expect : 0;
}

/* Returns by how much the plan is worse than none: in spilled bytes, or else in footprint. */
static uint64_t predict(struct tuner *tuner, struct tuning *tuning)
{
    size_t count = tuner->input.count;
    struct prediction before = {0};
    struct prediction after = {0};
    tuning->processes = count;
    tuning->matching = 0;
    tuning->before = tuning->after = (struct counters){0};
    for (size_t index = 0; index < count; index++) {
        struct prediction planned =
            try_plan(tuner, &tuner->input.processes[index], &tuning->plan).whole;
        tuner->input.processes[index].planned_footprint = footprint_of(&planned);
        counters_add(&before.counters, &tuner->unplanned[index].counters);
        counters_add(&after.counters, &planned.counters);
        if (!planned.matched)
            continue;
        tuning->matching++;
        counters_add(&tuning->before, &tuner->unplanned[index].counters);
        counters_add(&tuning->after, &planned.counters);
    }
    if (is_no_worse(&after, &before))
        return 0;
    return max_size(
        excess(after.counters.of[COUNTER_SPILLED_BYTES], before.counters.of[COUNTER_SPILLED_BYTES]),
        excess(footprint_of(&after), footprint_of(&before)));
}

/* Pages that are touched in advance may lie where no buffer comes. Returns false if even touching
 * none leaves the plan worse than none. */
static bool settle_touch(struct tuner *tuner, struct tuning *tuning)
{
    struct plan *plan = &tuning->plan;
    size_reserve(tuner, plan);
    uint64_t cut = RESERVE_STEP / 2;
    for (uint64_t loss; (loss = predict(tuner, tuning)) != 0;) {
        if (plan->touch == 0)
            return false;
        cut = max_size(2 * cut, align_up(loss / max_size(tuning->matching, 1), RESERVE_STEP));
        plan->touch = excess(min_size(plan->touch, plan->reserve), cut);
    }
    return true;
}

static void tune(struct tuner *tuner, struct tuning *tuning)
{
    size_t count = tuner->input.count;
    tuner->unplanned = must_alloc(count, sizeof *tuner->unplanned);
    for (size_t index = 0; index < count; index++)
        tuner->unplanned[index] = try_plan(tuner, &tuner->input.processes[index], NULL).whole;

    choose_layout(tuner, tuning);
    if (!settle_touch(tuner, tuning)) {
        tuning->layout = LAYOUT_NONE;
        lay_out(tuner, LAYOUT_NONE, &tuning->plan);
        struct trial plain = try_plan(tuner, tuner->input.leader, &tuning->plan);
        note_check(tuning, &plain);
        if (!settle_touch(tuner, tuning)) {
            tuning->plan.reserve = 0;
            predict(tuner, tuning);
        }
    }
    if (!tuner->has_failed)
        tuner->has_failed =
            !curve_measure(&tuner->input.leader->log, &tuning->plan, &tuning->curve);
}

bool tune_plan(const struct tune_input *input, struct tuning *tuning)
{
    struct tuner *tuner = must_alloc(1, sizeof *tuner);
    tuner->input = *input;
    plan_clear(&tuner->proposal);
    learn(tuner);
    tuning->has_buffers = tuner->proposal.match_count != 0;
    if (tuning->has_buffers)
        tune(tuner, tuning);
    else
        lay_out(tuner, LAYOUT_NONE, &tuning->plan);
    bool done = !tuner->has_failed;
    trace_free(&tuner->trace);
    free(tuner->unplanned);
    free(tuner);
    return done;
}
