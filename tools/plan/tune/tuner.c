#include "plan/tune/tuner.h"

#include <stdlib.h>

#include "plan/tune/size_profile.h"
#include "plan/tune/steps.h"

/* The interposer holds whole huge pages anyway. */
#define RESERVE_STEP (2 * MIB)

/* Parts of a plan are compared over so many gets. The plan that results is checked over all. */
#define GETS_PER_POOL 32768
#define GETS_PER_LAYOUT TRACE_MAX_GETS

/* A rise of this fraction is the rounding to huge pages, and not worth a reserve. */
#define ROUNDING_SHARE 200

/* With more than this fraction of the footprint untouched, touching in advance is a loss. */
#define UNTOUCHED_SHARE 32

struct tuner {
    struct tune_input input;
    struct trials trials;
    uint64_t events; /* of all processes */
    struct trace trace;
    struct size_profile profile;
    double serving;       /* the clock of both at the first request */
    struct plan proposal; /* matches, and candidates for the pool */
    struct plan candidate;
    struct trial *unplanned; /* by process */
};

static uint64_t footprint_of(const struct prediction *prediction)
{
    return prediction->counters.of[COUNTER_PEAK_FOOTPRINT_BYTES];
}

static uint64_t split_of(const struct tuner *tuner, const struct tune_process *process)
{
    return process == tuner->input.leader ? tuner->input.learn_until : TUNE_WHOLE_RUN;
}

static struct trial try_whole(struct tuner *tuner, const struct tune_process *process,
                              const struct plan *plan, struct joint_peak *joint)
{
    struct trial trial = {
        .process = process, .plan = plan, .split = split_of(tuner, process), .joint = joint};
    trials_run(&tuner->trials, &trial);
    return trial;
}

/* Over the leader's first gets, and none that are held out. */
static struct prediction try_start(struct tuner *tuner, const struct plan *plan, uint64_t gets)
{
    const struct tune_process *leader = tuner->input.leader;
    struct trial trial = {
        .process = leader, .plan = plan, .split = split_of(tuner, leader), .most_gets = gets};
    trials_run(&tuner->trials, &trial);
    return trial.early;
}

static bool study_leader(struct event_source *source, void *context)
{
    struct tuner *tuner = context;
    const struct event *event;
    while ((event = trials_next(&tuner->trials, source)) != NULL &&
           event->time < tuner->input.learn_until) {
        size_profile_feed(&tuner->profile, event);
        trace_feed(&tuner->trace, event);
    }
    return true;
}

struct study {
    struct trials *trials;
    struct size_profile profile;
};

static bool study_other(struct event_source *source, void *context)
{
    struct study *study = context;
    for (const struct event *event; (event = trials_next(study->trials, source)) != NULL;)
        size_profile_feed(&study->profile, event);
    return true;
}

static void learn(struct tuner *tuner)
{
    trials_begin_stage(&tuner->trials, "learning the sizes", tuner->events);
    trials_visit(&tuner->trials, tuner->input.leader, study_leader, tuner);
    for (size_t index = 0; index < tuner->input.count; index++) {
        const struct tune_process *process = &tuner->input.processes[index];
        if (!process->is_peer && !process->is_master)
            continue;
        struct study study = {.trials = &tuner->trials};
        trials_visit(&tuner->trials, process, study_other, &study);
        if (process->is_peer)
            size_profile_compare(&tuner->profile, &study.profile);
        else
            size_profile_note_master(&tuner->profile, &study.profile);
        size_profile_free(&study.profile);
    }
    tuner->serving = size_profile_propose(&tuner->profile, &tuner->proposal);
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
    if (tuner->proposal.pool_count == 0)
        return false;
    struct prediction best = try_start(tuner, plan, GETS_PER_POOL);
    for (size_t index = 0; index < tuner->proposal.pool_count; index++) {
        plan->pools[plan->pool_count++] = tuner->proposal.pools[index];
        struct prediction tried = try_start(tuner, plan, GETS_PER_POOL);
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
        return steps_for_long_lived(&tuner->trace, tuner->serving, page_size, plan);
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
    uint64_t events = tuner->input.leader->log.events;
    trials_begin_stage(&tuner->trials, "choosing a layout",
                       LAYOUT_COUNT * min_size(events, 2 * GETS_PER_LAYOUT) +
                           tuner->proposal.pool_count * min_size(events, 2 * GETS_PER_POOL));
    struct prediction best = {0};
    for (enum layout_kind kind = LAYOUT_NONE; kind < LAYOUT_COUNT; kind++) {
        if (!lay_out(tuner, kind, &tuner->candidate))
            continue;
        struct prediction tried = try_start(tuner, &tuner->candidate, GETS_PER_LAYOUT);
        if (kind != LAYOUT_NONE && !is_no_worse(&tried, &best))
            continue;
        best = tried;
        tuning->layout = kind;
        tuning->plan = tuner->candidate;
    }
}

/* The reserve has the addresses that the biggest process needs, and the pages that all do. */
static void size_reserve(struct tuner *tuner, struct tuning *tuning)
{
    struct plan *plan = &tuning->plan;
    uint64_t high_water = 0;
    uint64_t touch = PLAN_TOUCH_ALL;
    uint64_t expect = 100;
    uint64_t beyond_touch = 0;
    plan->reserve = 0;
    trials_begin_stage(&tuner->trials, "sizing the reserve", tuner->events);
    for (size_t index = 0; index < tuner->input.count; index++) {
        const struct tune_process *process = &tuner->input.processes[index];
        bool is_leader = process == tuner->input.leader;
        /* Matches alone change nothing, and the leader counts whether it matches or not. */
        struct trial trial = is_leader && tuning->layout == LAYOUT_NONE
                                 ? tuner->unplanned[index]
                                 : try_whole(tuner, process, plan, NULL);
        const struct prediction *tried = &trial.whole;
        const uint64_t *of = tried->counters.of;
        beyond_touch += excess(footprint_of(tried), tried->dense_prefix);
        if (is_leader)
            note_check(tuning, &trial);
        else if (!tried->matched)
            continue;
        high_water = max_size(high_water, tried->high_water);
        touch = min_size(touch, min_size(tried->dense_prefix, footprint_of(tried)));
        /* Where shapes vary, the next run's peak may be a little lower. */
        if (plan->cycle_length == 0)
            touch = min_size(touch, of[COUNTER_PEAK_LIVE_BYTES] / 8 * 7);
        expect =
            min_size(expect, of[COUNTER_PLANNED_BYTES] / (of[COUNTER_REQUESTED_BYTES] / 100 + 1));
    }
    /* A footprint counts a buffer in full, so replay cannot see what touching it would cost. */
    tuning->untouched = excess(tuner->input.untouched, beyond_touch);
    tuning->leaves_untouched =
        tuning->untouched > max_size(tuning->unplanned.joint_peak / UNTOUCHED_SHARE, RESERVE_STEP);
    if (tuning->leaves_untouched)
        touch = 0;
    plan->reserve = min_size(align_up(high_water, RESERVE_STEP), tuner->input.limit);
    plan->touch = touch < plan->reserve ? align_down(touch, RESERVE_STEP) : PLAN_TOUCH_ALL;
    plan->expect = plan->cycle_length != 0 ? expect : 0;
}

static void add_to_outcome(struct outcome *outcome, const struct prediction *prediction)
{
    const uint64_t *of = prediction->counters.of;
    outcome->sum_of_peaks += footprint_of(prediction);
    outcome->spilled_bytes += of[COUNTER_SPILLED_BYTES];
    outcome->released_bytes += of[COUNTER_RELEASED_BYTES];
    /* In a process that only loads, no request is spared a fault. */
    outcome->warmed_bytes += min_size(
        prediction->warmed, excess(of[COUNTER_REQUESTED_BYTES], of[COUNTER_PEAK_LIVE_BYTES]));
}

static void predict_unplanned(struct tuner *tuner, struct tuning *tuning)
{
    struct joint_peak joint = {0};
    tuner->unplanned = must_alloc(tuner->input.count, sizeof *tuner->unplanned);
    trials_begin_stage(&tuner->trials, "replaying without a plan", tuner->events);
    for (size_t index = 0; index < tuner->input.count; index++) {
        tuner->unplanned[index] = try_whole(tuner, &tuner->input.processes[index], NULL, &joint);
        add_to_outcome(&tuning->unplanned, &tuner->unplanned[index].whole);
    }
    tuning->unplanned.joint_peak = joint_peak_finish(&joint);
}

/* Returns by how much the plan is worse than none: in spilled bytes, or else in the peak.
 * Unless `in_full`, it stops once that is certain, and its figures are then lower bounds. */
static uint64_t predict(struct tuner *tuner, struct tuning *tuning, bool in_full)
{
    struct joint_peak joint = {0};
    const struct outcome *before = &tuning->unplanned;
    struct outcome *after = &tuning->planned;
    uint64_t rounding = before->joint_peak / ROUNDING_SHARE;
    bool may_stop = !in_full && before->spilled_bytes == 0;
    tuning->processes = tuner->input.count;
    tuning->matching = 0;
    tuning->before = tuning->after = (struct counters){0};
    *after = (struct outcome){0};
    trials_begin_stage(&tuner->trials, "checking the plan", tuner->events);
    uint64_t peaks_before = 0; /* these two are of one container */
    uint64_t peaks_after = 0;
    for (size_t index = 0; index < tuner->input.count; index++) {
        struct tune_process *process = &tuner->input.processes[index];
        struct trial trial = {.process = process,
                              .plan = &tuning->plan,
                              .split = TUNE_WHOLE_RUN,
                              .most_footprint = may_stop ? before->sum_of_peaks + rounding : 0,
                              .joint = &joint};
        trials_run(&tuner->trials, &trial);
        struct prediction planned = trial.whole;
        process->planned_footprint = footprint_of(&planned);
        add_to_outcome(after, &planned);
        peaks_before += footprint_of(&tuner->unplanned[index].whole);
        peaks_after += process->planned_footprint;
        if (index + 1 == tuner->input.count || process[1].container != process->container) {
            after->peaks_rise = max_size(after->peaks_rise, excess(peaks_after, peaks_before));
            peaks_before = peaks_after = 0;
        }
        if (!planned.matched)
            continue;
        tuning->matching++;
        counters_add(&tuning->before, &tuner->unplanned[index].whole.counters);
        counters_add(&tuning->after, &planned.counters);
    }
    after->joint_peak = joint_peak_finish(&joint);
    uint64_t rise = outcome_rise(before, after);
    if (after->spilled_bytes < before->spilled_bytes)
        return 0;
    return max_size(after->spilled_bytes - before->spilled_bytes, rise > rounding ? rise : 0);
}

/* Pages that are touched in advance may lie where no buffer comes. Returns false if even touching
 * none leaves the plan worse than none. */
static bool settle_touch(struct tuner *tuner, struct tuning *tuning)
{
    struct plan *plan = &tuning->plan;
    size_reserve(tuner, tuning);
    uint64_t touch = min_size(plan->touch, plan->reserve);
    uint64_t loss = predict(tuner, tuning, false);
    if (loss == 0 || touch == 0)
        return loss == 0;
    plan->touch = 0;
    if (predict(tuner, tuning, false) != 0)
        return false;
    for (uint64_t cut = RESERVE_STEP / 2; loss != 0 && touch != 0;
         loss = predict(tuner, tuning, false)) {
        cut = max_size(2 * cut, align_up(loss / max_size(tuning->matching, 1), RESERVE_STEP));
        plan->touch = touch = excess(touch, cut);
    }
    return true;
}

/* Gives up the layout, and then the reserve, until the plan is no worse than none. */
static void settle(struct tuner *tuner, struct tuning *tuning)
{
    if (settle_touch(tuner, tuning))
        return;
    if (tuning->layout != LAYOUT_NONE) {
        tuning->layout = LAYOUT_NONE;
        lay_out(tuner, LAYOUT_NONE, &tuning->plan);
        if (settle_touch(tuner, tuning))
            return;
    }
    predict(tuner, tuning, true);
    tuning->declined.reserve = tuning->plan.reserve;
    tuning->declined.rise = outcome_rise(&tuning->unplanned, &tuning->planned);
    /* What is left changes nothing. */
    tuning->plan.reserve = 0;
    tuning->planned = tuning->unplanned;
    tuning->after = tuning->before;
    for (size_t index = 0; index < tuner->input.count; index++)
        tuner->input.processes[index].planned_footprint =
            footprint_of(&tuner->unplanned[index].whole);
}

static void tune(struct tuner *tuner, struct tuning *tuning)
{
    predict_unplanned(tuner, tuning);
    choose_layout(tuner, tuning);
    settle(tuner, tuning);
    if (!tuner->trials.has_failed)
        tuner->trials.has_failed =
            !curve_measure(&tuner->input.leader->log, &tuning->plan, &tuning->curve);
}

bool tune_plan(const struct tune_input *input, struct tuning *tuning)
{
    struct tuner *tuner = must_alloc(1, sizeof *tuner);
    tuner->input = *input;
    tuner->trials.limit = input->limit;
    for (size_t index = 0; index < input->count; index++)
        tuner->events += input->processes[index].log.events;
    plan_clear(&tuner->proposal);
    learn(tuner);
    tuning->has_buffers = tuner->proposal.match_count != 0;
    if (tuning->has_buffers)
        tune(tuner, tuning);
    else
        lay_out(tuner, LAYOUT_NONE, &tuning->plan);
    bool done = !tuner->trials.has_failed;
    trace_free(&tuner->trace);
    free(tuner->unplanned);
    free(tuner);
    return done;
}
