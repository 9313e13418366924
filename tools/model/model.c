#include "model/model.h"

#include <stdlib.h>

const char *const ENDING_NAMES[] = {
    [ENDING_UNKNOWN] = "unknown",
    [ENDING_EXIT] = "exit",
    [ENDING_EXEC] = "exec",
};

const char *const RELEASE_CAUSE_NAMES[RELEASE_OTHER + 1] = {
    [RELEASE_DECAY] = "decay", [RELEASE_TRIM] = "trim",   [RELEASE_PRESSURE] = "pressure",
    [RELEASE_FORK] = "fork",   [RELEASE_OTHER] = "other",
};

const char *const ROUTE_NAMES[ROUTE_COUNT] = {"pool hit", "workspace hit", "growth", "spill"};

const char *const PART_KEYS[PART_COUNT] = {
    [PART_LIVE] = "live_bytes",
    [PART_IDLE] = "idle_bytes",
    [PART_UNROUTED] = "unrouted_bytes",
    [PART_FILES] = "file_bytes",
};

void model_free(struct model *model)
{
    for (size_t index = 0; index < model->processes.count; index++) {
        struct process *process = &model->processes.items[index];
        for (size_t word = 0; word < process->command.count; word++)
            free(process->command.items[word]);
        free(process->command.items);
        for (size_t place = 0; place < process->adapters.count; place++) {
            free(process->adapters.items[place].name);
            free(process->adapters.items[place].note);
        }
        free(process->adapters.items);
        cycles_free(&process->cycles);
        cycles_free(&process->device_cycles);
        for (size_t place = 0; place < process->devices.count; place++)
            device_use_free(&process->devices.items[place]);
        free(process->devices.items);
        holdings_free(&process->holdings);
        free(process->damage);
        free(process->file);
    }
    free(model->processes.items);
    sites_free(&model->sites);
    types_free(&model->types);
    objects_free(&model->objects);
    domains_free(&model->domains);
    readings_free(&model->readings);
    free(model->moments.all.items);
    free(model->history.points.items);
    account_free(&model->account);
    device_accounts_free(&model->devices);
}
