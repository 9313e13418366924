#include "passes/recordings.h"

#include "passes/analysis.h"
#include "plan/replay/replay.h"
#include "reader/folder.h"

bool analysis_read(struct analysis *analysis, char *const *operands,
                   const struct observer *observer)
{
    bool done =
        recordings_visit(operands, analyse_process, &(struct analysis_target){analysis, observer},
                         &analysis->skipped_files);
    objects_rank(&analysis->objects);
    domains_rank(&analysis->domains);
    return done;
}

static bool replay_without_limit(struct event_source *source, void *context)
{
    static const uint64_t ROOMY = SIZE_CEILING; /* TARN_NO_LIMIT would let a plan's limit apply */
    struct process *process = context;
    process->needed_limit = replay_all(source, &(struct changes){.limit = &ROOMY}).reach;
    return true;
}

/* The footprint cannot tell, since the workspace would have placed the spills elsewhere. */
bool find_needed_limits(struct analysis *analysis)
{
    for (size_t index = 0; index < analysis->processes.count; index++) {
        struct process *process = &analysis->processes.items[index];
        struct event_log log = recording_log(process->file, process->events);
        if (process->counters.of[COUNTER_SPILLS] != 0 && process->limit != TARN_NO_LIMIT &&
            process_was_routed(process) && !log.visit(&log, replay_without_limit, process))
            return false;
    }
    return true;
}
