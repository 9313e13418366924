#include "passes/analysis.h"

#include "model/builder.h"
#include "passes/behaviour.h"
#include "passes/cycles/tracker.h"
#include "passes/devices/tracker.h"

bool analyse_process(struct event_source *source, void *context)
{
    const struct analysis_target *target = context;
    struct model *model = target->model;
    const struct observer *observer = target->observer;
    struct builder *builder = builder_open(model, source);
    size_t number = model->processes.count - 1;
    struct process *process = &model->processes.items[number];
    struct cycle_tracker *tracker = cycles_open(&process->cycles, &model->sites);
    struct device_tracker *devices = device_tracker_open(model, process);
    struct behaviour behaviour = {0};
    for (const struct event *event; (event = source->next(source)) != NULL;) {
        const struct observation *seen = builder_take(builder, event);
        device_tracker_see(devices, seen);
        if (event->domain != 0) {
            if (observer != NULL && observer->sees_all_domains)
                observer->see(observer->context, seen);
            continue;
        }
        if (event->record.kind == RECORD_GET)
            behaviour_get(&behaviour, seen);
        else if (event->record.kind == RECORD_RECLAIM)
            behaviour_reclaim(&behaviour, seen);
        cycles_see(tracker, seen);
        if (observer != NULL)
            observer->see(observer->context, seen);
    }
    builder_close(builder, source);
    device_tracker_close(devices);
    behaviour_close(&behaviour);
    cycles_close(tracker, process->first_time, process->last_time);
    if (observer != NULL)
        observer->see(observer->context,
                      &(struct observation){.process = process, .process_number = number});
    return true;
}
