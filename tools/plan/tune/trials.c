#include "plan/tune/trials.h"

#include "util/log.h"
#include "util/terminal.h"

#define EVENTS_PER_PROGRESS 32

void trials_begin_stage(struct trials *trials, const char *stage, uint64_t events)
{
    trials->stage = stage;
    trials->events_done = 0;
    trials->events_due = events;
}

const struct event *trials_next(struct trials *trials, struct event_source *source)
{
    const struct event *event;
    do {
        event = source->next(source);
        if (trials->events_done++ % EVENTS_PER_PROGRESS == 0)
            progress_show(trials->stage, trials->events_done, trials->events_due);
    } while (event != NULL && event->domain != 0);
    return event;
}

void trials_visit(struct trials *trials, const struct tune_process *process,
                  source_visitor *visitor, void *context)
{
    if (!trials->has_failed)
        trials->has_failed = !process->log.visit(&process->log, visitor, context);
}

struct run {
    struct trials *trials;
    struct trial *trial;
    struct replay *replay;
};

/* A master stays idle for as long as its workers serve, however short the recording is. */
static void note_level(const struct run *run, uint64_t time)
{
    struct joint_peak *joint = run->trial->joint;
    if (joint == NULL)
        return;
    uint64_t level = run->trial->process->is_master ? replay_lasting_footprint(run->replay)
                                                    : replay_footprint(run->replay);
    if (level != joint->level)
        joint_peak_note(joint, run->trial->process->time_zero + time, level);
}

/* A process that falls idle has no event at the moment that its memory goes back. */
static void wait_until(const struct run *run, uint64_t time)
{
    uint64_t released_at = replay_wait(run->replay, time);
    if (released_at != REPLAY_NEVER)
        note_level(run, released_at);
}

static void feed(const struct run *run, const struct event *event)
{
    if (event->record.kind == RECORD_GET || event->record.kind == RECORD_RECLAIM)
        wait_until(run, event->time);
    replay_feed(run->replay, event);
    note_level(run, event->time);
}

static bool is_too_high(const struct run *run)
{
    uint64_t most = run->trial->most_footprint;
    return most != 0 && replay_footprint(run->replay) > most;
}

static const struct event *next_of(const struct run *run, struct event_source *source)
{
    return is_too_high(run) ? NULL : trials_next(run->trials, source);
}

static bool replay_process(struct event_source *source, void *context)
{
    static const uint64_t NO_RESERVE = 0;
    struct run *run = context;
    struct trial *trial = run->trial;
    struct changes changes = {.reserve = &NO_RESERVE,
                              .limit = &run->trials->limit,
                              .plan = trial->plan,
                              .drops_plan = true};
    run->replay = replay_create(&source->header, &changes);
    const struct event *event = trials_next(run->trials, source);
    bool starts_alike = event == NULL || event->time == trial->process->first_time;
    bool is_whole = trial->most_gets == 0;
    for (uint64_t gets = 0;
         event != NULL && event->time < trial->split && (is_whole || gets < trial->most_gets);
         event = next_of(run, source)) {
        feed(run, event);
        gets += event->record.kind == RECORD_GET;
    }
    trial->early = replay_so_far(run->replay);
    for (; is_whole && event != NULL; event = next_of(run, source))
        feed(run, event);
    bool was_cut = event != NULL || is_too_high(run);
    if (trial->joint != NULL) {
        wait_until(run, trial->process->end_time);
        joint_peak_end_process(trial->joint, trial->process->time_zero + trial->process->end_time);
    }
    trial->whole = replay_finish(run->replay);
    if (starts_alike && (was_cut || source->events == trial->process->log.events))
        return true;
    log_line("%s changed during tuning (if its window is still moving, tune from a copy)",
             trial->process->log.name);
    return false;
}

void trials_run(struct trials *trials, struct trial *trial)
{
    trials_visit(trials, trial->process, replay_process,
                 &(struct run){.trials = trials, .trial = trial});
}
