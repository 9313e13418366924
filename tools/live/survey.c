#include "live/survey.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "live/fields.h"

#define WATCH_US 20000
#define LEAST_ALLOWANCE (2 * MIB)

/* Whoever reads a process as it is killed is left to free its memory. The kernel then finds no
 * dying process and no room, and kills another. So near a limit, this watches how fast memory
 * rises, and leaves room for as long as a reading can take. */
static bool is_risky(const struct cgroup_state *cgroup)
{
    struct scope scope = {.cgroup = cgroup->folder,
                          .is_container = true,
                          .is_version_2 = cgroup->is_version_2,
                          .limit = cgroup->kill_limit};
    if (!scope_is_near_limit(&scope, scope.limit / 2))
        return false;
    uint64_t before = scope_glance(&scope).charge;
    usleep(WATCH_US);
    uint64_t rise = excess(scope_glance(&scope).charge, before);
    return scope_is_near_limit(&scope, scope.limit / 32 + 10 * rise);
}

static void add_cgroups(struct survey *survey, const struct scope *scope)
{
    struct intern names = {0};
    for (size_t index = 0; index < scope->members.count; index++) {
        uint64_t pid = scope->members.items[index].pid;
        char *name = cgroup_name_of(pid);
        size_t before = intern_count(&names);
        bool is_new = name[0] != '\0' && intern_add(&names, name, strlen(name)) == before;
        free(name);
        struct cgroup_state cgroup = is_new ? cgroup_state_of(pid) : (struct cgroup_state){0};
        if (cgroup.charge == 0) {
            cgroup_state_free(&cgroup);
            continue;
        }
        *ARRAY_PUSH(survey->cgroups) = cgroup;
        survey->is_near_limit = survey->is_near_limit || is_risky(&cgroup);
    }
    intern_clear(&names);
}

static void add_process(struct survey *survey, const struct process_list *list, uint64_t pid)
{
    struct surveyed one = {.live.pid = (pid_t)pid};
    const struct live_process *listed = process_list_find(list, (pid_t)pid);
    one.has_counters = one.presence.is_preloaded = listed != NULL;
    if (listed != NULL)
        one.live = *listed;
    else
        process_describe(&one.live);
    if (!survey->is_near_limit)
        one.presence = presence_of(pid);
    for (size_t index = 0; !one.has_counters && index < one.presence.pages.count; index++)
        one.has_counters = process_peek(&one.live, one.presence.pages.items[index]);
    bool is_refused = one.presence.error == EACCES || one.presence.error == EPERM || pid == 0;
    one.involvement = is_refused                       ? TARN_UNREADABLE
                      : one.presence.recording != NULL ? TARN_RECORDING
                      : one.presence.is_preloaded      ? TARN_RUNNING
                                                       : TARN_ABSENT;
    if (is_refused || one.live.resident_bytes != 0)
        *ARRAY_PUSH(survey->processes) = one;
    else
        presence_free(&one.presence);
}

static void join(struct surveyed *one, struct reading *reading)
{
    struct process_reading *process =
        (struct process_reading *)reading_find(reading, (uint64_t)one->live.pid);
    if (process == NULL)
        return;
    const uint64_t *of = one->live.counters.of;
    one->proportional_bytes = process->bytes;
    process->tarn = (struct tarn_reading){one->live.workspace, of[COUNTER_LIVE_BYTES],
                                          of[COUNTER_FOOTPRINT_BYTES], of[COUNTER_SPILLS] != 0,
                                          one->live.devices};
}

static int by_size(const void *a, const void *b)
{
    const struct surveyed *first = a;
    const struct surveyed *second = b;
    if (first->live.resident_bytes != second->live.resident_bytes)
        return first->live.resident_bytes < second->live.resident_bytes ? 1 : -1;
    return first->live.pid - second->live.pid;
}

struct survey survey_take(struct scope *scope, struct reading *reading)
{
    struct survey survey = {0};
    /* The caller is a descendant of its shell, but no part of what was asked for. */
    for (size_t index = scope->members.count; !scope->is_container && index-- != 0;)
        if (scope->members.items[index].pid == (uint64_t)getpid())
            scope->members.items[index] = scope->members.items[--scope->members.count];
    add_cgroups(&survey, scope);

    struct scope only_cgroup = *scope;
    only_cgroup.members.count = 0;
    only_cgroup.is_container = scope->cgroup != NULL;
    if (reading != NULL)
        *reading = scope_read(survey.is_near_limit ? &only_cgroup : scope);
    struct process_list list = {0};
    process_list_read(&list, NULL, 0);
    for (size_t index = 0; index < scope->members.count; index++)
        if (scope->members.items[index].pid != (uint64_t)getpid())
            add_process(&survey, &list, scope->members.items[index].pid);
    process_list_free(&list);
    ARRAY_SORT(survey.processes, by_size);
    for (size_t index = 0; index < survey.processes.count; index++) {
        struct surveyed *one = &survey.processes.items[index];
        uint64_t pid = (uint64_t)one->live.pid;
        if (reading != NULL)
            join(one, reading);
        if (survey.root == NULL && one->involvement == TARN_RECORDING &&
            !shares_namespace(pid, "mnt"))
            survey.root = must_format("/proc/%lu/root", pid);
    }
    if (reading != NULL)
        scope_complete(scope, reading);
    return survey;
}

size_t survey_count(const struct survey *survey, enum involvement involvement)
{
    size_t count = 0;
    for (size_t index = 0; index < survey->processes.count; index++)
        count += survey->processes.items[index].involvement == involvement;
    return count;
}

void survey_free(struct survey *survey)
{
    for (size_t index = 0; index < survey->cgroups.count; index++)
        cgroup_state_free(&survey->cgroups.items[index]);
    for (size_t index = 0; index < survey->processes.count; index++)
        presence_free(&survey->processes.items[index].presence);
    free(survey->cgroups.items);
    free(survey->processes.items);
    free(survey->root);
}

/* Being chosen is not enough, since Kubernetes has the kernel kill a whole container at once. */
uint64_t survey_give_way(void)
{
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file != NULL) {
        fputs("1000\n", file);
        fclose(file);
    }
    struct cgroup_state own = cgroup_state_of((uint64_t)getpid());
    uint64_t bound =
        max_size(max_size(own.headroom, excess(own.limit, own.used)) / 2, LEAST_ALLOWANCE);
    struct contents contents;
    struct rlimit data;
    bool is_bound = own.limit != 0 && getrlimit(RLIMIT_DATA, &data) == 0;
    if (is_bound) {
        uint64_t now = value_of(read_in("/proc/self", "status", &contents), "vmdata");
        data.rlim_cur = min_size(data.rlim_cur, now + bound);
        setrlimit(RLIMIT_DATA, &data);
    }
    cgroup_state_free(&own);
    return is_bound ? bound : 0;
}
