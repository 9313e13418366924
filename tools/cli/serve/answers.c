/* Each of these runs in a process that ends with it, so nothing is freed for its own sake. */
#include "cli/serve/answers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/inspection.h"
#include "cli/output.h"
#include "live/fields.h"
#include "live/shared_copies.h"
#include "output/metrics.h"
#include "output/writers.h"

#define MOST_PROCESSES 256
#define MOST_CGROUPS 64
#define ANY_CGROUP SIZE_MAX

/* Each passing shell would leave series behind. So would these very processes, where LD_PRELOAD is
 * set for the whole container. */
static bool is_watched(const struct live_process *process)
{
    struct contents contents;
    return (process->counters.of[COUNTER_GETS] != 0 || process->anonymous_bytes >= 4 * MIB ||
            process->devices.count != 0) &&
           !slice_is(read_of((uint64_t)process->pid, "comm", &contents), "tarn\n");
}

static struct process_list watched_list(void)
{
    struct process_list list = {0};
    process_list_read(&list, NULL, 0);
    process_list_keep(&list, is_watched);
    process_list_add_cgroups(&list);
    shared_copies_count(&list);
    list.cgroups.count = min_size(list.cgroups.count, MOST_CGROUPS);
    if (list.processes.count == 0)
        *ARRAY_PUSH(list.cgroups) = cgroup_state_of((uint64_t)getpid());
    return list;
}

/* A cgroup with a limit is a container, and stays one when someone opens a shell in it. */
static struct scope watched_scope(const struct process_list *list, size_t cgroup)
{
    uint64_t *pids = must_alloc(list->processes.count, sizeof *pids);
    size_t count = 0;
    for (size_t index = 0; index < list->processes.count; index++)
        if (cgroup == ANY_CGROUP || list->processes.items[index].cgroup == cgroup)
            pids[count++] = (uint64_t)list->processes.items[index].pid;
    struct scope scope = count != 0 ? inspection_scope(pids, count) : inspection_own_scope();
    if (scope.is_limited && (cgroup != ANY_CGROUP || list->cgroups.count == 1))
        scope_widen(&scope);
    free(pids);
    return scope;
}

int answer_metrics(const void *accounts)
{
    const struct job *job = accounts;
    struct process_list list = watched_list();
    metrics_write(stdout, &list, MOST_PROCESSES);
    fflush(stdout);
    for (off_t offset = 0;
         job->has_result && sendfile(STDOUT_FILENO, job->result, &offset, MIB) > 0;)
        continue;
    return output_close(stdout, NULL);
}

int answer_accounts(const void *unused)
{
    (void)unused;
    struct process_list list = watched_list();
    metrics_begin_accounts(stdout);
    for (size_t place = 0; place < list.cgroups.count; place++) {
        struct scope scope = watched_scope(&list, place);
        struct inspection inspection;
        inspection_take(&inspection, &scope, false);
        const struct account_point *point = inspection.model.account.points.items;
        if (!inspection.survey.is_near_limit && point->total != 0)
            metrics_write_account(stdout, list.cgroups.items[place].name, point);
        inspection_free(&inspection);
        scope_close(&scope);
    }
    return output_close(stdout, NULL);
}

/* By identity, since a container knows a shared volume by a path of its own. */
static bool lies_in(const char *file, const char *folder)
{
    struct stat wanted;
    char *path = must_format("%s", file);
    bool is_inside = false;
    for (char *slash; !is_inside && (slash = strrchr(path, '/')) != NULL;) {
        *slash = '\0';
        struct stat status;
        is_inside = stat(folder, &wanted) == 0 && stat(path, &status) == 0 &&
                    status.st_dev == wanted.st_dev && status.st_ino == wanted.st_ino;
    }
    free(path);
    return is_inside;
}

static int run(const struct command *command, const char **words)
{
    int count = 0;
    while (words[count] != NULL)
        count++;
    optind = 1;
    return command_run(command, count, (char **)words);
}

/* What a worker that has ended never freed is not in use, so only those that run count. If none is
 * in view, the folder is all there is to go by. */
int answer_heap(const void *folder)
{
    struct process_list list = watched_list();
    struct scope scope = watched_scope(&list, ANY_CGROUP);
    struct survey survey = survey_take(&scope, NULL);
    for (size_t index = 0; folder != NULL && index < survey.processes.count; index++) {
        struct surveyed *one = &survey.processes.items[index];
        if (one->involvement == TARN_RECORDING && !lies_in(one->presence.recording, folder))
            one->involvement = TARN_RUNNING;
    }
    if (survey_count(&survey, TARN_RECORDING) != 0) {
        struct model model = {0};
        if (!inspection_read_recordings(&model, &survey))
            return STATUS_FAILED;
        export_pprof(&model, (struct stack_choice){HEAP_KINDS, FIGURE_LIVE_BYTES}, stdout);
        return output_close(stdout, NULL);
    }
    if (folder != NULL)
        return run(&EXPORT_COMMAND, (const char *[]){"export", "--format=pprof", "--domain=heap",
                                                     "--by=live", "--", folder, NULL});
    log_line("%s", survey.is_near_limit
                       ? "memory is too near its limit to look for a recording (name its folder)"
                       : "no process is recording (start one with tarn record)");
    return STATUS_FAILED;
}

int answer_report(const void *folder)
{
    if (folder != NULL)
        return run(&REPORT_COMMAND,
                   (const char *[]){"report", "--format=html", "--", folder, NULL});
    struct process_list list = watched_list();
    struct scope scope = watched_scope(&list, ANY_CGROUP);
    struct inspection inspection;
    inspection_take(&inspection, &scope, true);
    inspection_write_html(&inspection, stdout);
    return output_close(stdout, NULL);
}
