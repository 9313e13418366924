#include "cli/inspection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "findings/runtimes.h"
#include "passes/account/account.h"
#include "passes/devices/accounts.h"
#include "passes/recordings.h"
#include "passes/symbols/symbols.h"

struct scope inspection_scope(const uint64_t *pids, size_t count)
{
    struct cgroup_state cgroup = cgroup_state_of(pids[0]);
    struct scope scope = scope_open_at(pids, count, &cgroup);
    if (cgroup.charge != 0 && scope_fills_container(&scope))
        scope_widen(&scope);
    cgroup_state_free(&cgroup);
    return scope;
}

struct scope inspection_own_scope(void)
{
    struct cgroup_state cgroup = cgroup_state_of((uint64_t)getpid());
    struct scope scope =
        scope_open_at(&(uint64_t){cgroup.charge != 0 ? (uint64_t)getpid() : 1}, 1, &cgroup);
    if (cgroup.charge != 0)
        scope_widen(&scope);
    cgroup_state_free(&cgroup);
    return scope;
}

/* A recording has the pid that the process knows itself by, which differs in a container. One that
 * was given up no longer says what the process holds, and gets a pid that matches none. */
static void match_pids(struct model *model, const struct survey *survey)
{
    for (size_t index = 0; index < model->processes.count; index++) {
        struct process *process = &model->processes.items[index];
        for (size_t place = 0; place < survey->processes.count; place++) {
            const struct surveyed *one = &survey->processes.items[place];
            if (one->involvement == TARN_RECORDING &&
                strcmp(one->presence.recording, process->file) == 0)
                process->header.pid = (uint32_t)one->live.pid;
        }
        if ((process->header.flags & RECORDING_CUT_SHORT) != 0)
            process->header.pid = 0;
    }
}

bool inspection_read_recordings(struct model *model, const struct survey *survey)
{
    char **files = must_alloc(survey->processes.count + 1, sizeof *files);
    size_t count = 0;
    for (size_t index = 0; index < survey->processes.count; index++)
        if (survey->processes.items[index].involvement == TARN_RECORDING)
            files[count++] = survey->processes.items[index].presence.recording;
    model->moments = moments_of(&model->readings);
    bool has_read = count != 0 && model_read(model, files, NULL);
    free(files);
    if (!has_read)
        return false;
    match_pids(model, survey);
    symbols_resolve_under(&model->sites, survey->root, model->objects.all.count != 0);
    runtimes_mark_sites(&model->sites);
    return true;
}

/* What was allocated on the way to running out is left as it is, since the command ends soon. */
static void add_sites(struct inspection *inspection)
{
    struct model before = inspection->model;
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    jmp_buf escape;
    if (setjmp(escape) == 0) {
        survey_give_way();
        out_of_memory_escape = &escape;
        inspection_read_recordings(&inspection->model, &inspection->survey);
    } else {
        inspection->model = before;
        inspection->lacks_room = true;
    }
    out_of_memory_escape = NULL;
    setrlimit(RLIMIT_DATA, &data);
}

void inspection_take(struct inspection *inspection, struct scope *scope, bool wants_sites)
{
    *inspection = (struct inspection){.model.is_live = true};
    inspection->survey = survey_take(scope, ARRAY_PUSH(inspection->model.readings.all));
    if (wants_sites)
        add_sites(inspection);
    account_build(&inspection->model);
    device_accounts_build(&inspection->model);
}

void inspection_free(struct inspection *inspection)
{
    model_free(&inspection->model);
    survey_free(&inspection->survey);
}
