#include "passes/recordings.h"

#include "passes/analysis.h"
#include "plan/replay/replay.h"
#include "reader/folder.h"

bool model_read(struct model *model, char *const *operands, const struct observer *observer)
{
    bool done = recordings_visit(operands, analyse_process,
                                 &(struct analysis_target){model, observer}, &model->skipped_files);
    objects_rank(&model->objects);
    domains_rank(&model->domains);
    return done;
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
