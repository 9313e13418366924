#include "passes/analysis.h"

#include "model/builder.h"
#include "passes/behaviour.h"
#include "passes/cycles/tracker.h"

bool analyse_process(struct event_source *source, void *context)
{
    const struct analysis_target *target = context;
    struct analysis *analysis = target->analysis;
    const struct observer *observer = target->observer;
    struct builder *builder = builder_open(analysis, source);
    size_t number = analysis->processes.count - 1;
    struct process *process = &analysis->processes.items[number];
    struct cycle_tracker *tracker = cycles_open(&process->cycles, &analysis->sites);
    struct behaviour behaviour = {0};
    for (const struct event *event; (event = source->next(source)) != NULL;) {
        const struct observation *seen = builder_take(builder, event);
        if (seen == NULL)
            continue;
        if (event->record.kind == RECORD_GET)
            behaviour_get(&behaviour, seen);
        else if (event->record.kind == RECORD_RECLAIM)
            behaviour_reclaim(&behaviour, seen);
        cycles_see(tracker, seen);
        if (observer != NULL)
            observer->see(observer->context, seen);
    }
    builder_close(builder, source);
    behaviour_close(&behaviour);
    cycles_close(tracker, process->first_time, process->last_time);
    if (observer != NULL)
        observer->see(observer->context,
                      &(struct observation){.process = process, .process_number = number});
    return true;
}
