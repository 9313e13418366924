#include "passes/recordings.h"

#include "passes/analysis.h"
#include "plan/replay/replay.h"
#include "reader/folder.h"

static bool rank(struct model *model, bool is_read)
{
    objects_rank(&model->objects);
    domains_rank(&model->domains);
    return is_read;
}

bool model_read(struct model *model, char *const *operands, const struct observer *observer)
{
    return rank(model, recordings_visit(operands, analyse_process,
                                        &(struct analysis_target){model, observer},
                                        &model->skipped_files));
}

static bool add_member(struct model *model, const struct fleet_member *member,
                       const struct observer *observer)
{
    size_t skipped = 0;
    bool done = recording_files_visit(member->files.items, analyse_process,
                                      &(struct analysis_target){model, observer}, &skipped);
    model->skipped_files += skipped;
    return done;
}

bool model_read_member(struct model *model, const struct fleet_member *member,
                       const struct observer *observer)
{
    fleet_load_readings(member, &model->readings);
    model->moments = moments_of(&model->readings);
    return rank(model, add_member(model, member, observer));
}

bool model_read_fleet(struct model *model, const struct fleet *fleet)
{
    if (fleet->members.count == 1)
        return model_read_member(model, fleet->members.items, NULL);
    bool done = true;
    for (size_t index = 0; done && index < fleet->members.count; index++) {
        model->last_container = index;
        done = add_member(model, &fleet->members.items[index], NULL);
    }
    return rank(model, done);
}

static bool replay_without_limit(struct event_source *source, void *context)
{
    static const uint64_t ROOMY = SIZE_CEILING; /* TARN_NO_LIMIT would let a plan's limit apply */
    struct process *process = context;
    process->needed_limit = replay_all(source, &(struct changes){.limit = &ROOMY}).high_water;
    return true;
}

/* The footprint cannot tell, since the workspace would have placed the spills elsewhere. */
bool find_needed_limits(struct model *model)
{
    for (size_t index = 0; index < model->processes.count; index++) {
        struct process *process = &model->processes.items[index];
        struct event_log log = recording_log(process->file, process->events);
        if (process->counters.of[COUNTER_SPILLS] != 0 && process->limit != TARN_NO_LIMIT &&
            process_was_routed(process) && !log.visit(&log, replay_without_limit, process))
            return false;
    }
    return true;
}
