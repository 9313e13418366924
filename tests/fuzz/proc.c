/* Takes a reading of a process whose files in /proc, whose cgroup and whose mapped files, weights
 * and libraries alike, hold anything. The linker wraps the calls that open them, and a path stands
 * for the input's file of its last name. */
#include <sys/mman.h>

#include "bundle.h"
#include "live/fields.h"
#include "live/presence.h"
#include "live/process_list.h"
#include "live/safetensors.h"
#include "live/scope.h"
#include "live/shared_copies.h"
#include "passes/account/account.h"
#include "util/files.h"

#define PID 7777777 /* more than any process has */

static struct bundle bundle;
static int files[BUNDLE_MOST_FILES];
static bool is_reading; /* libFuzzer opens files too */

static const char *stand_in(const char *path)
{
    static char own[32];
    for (size_t index = 0; is_reading && index < bundle.count; index++) {
        if (strcmp(bundle.files[index].name, path_name(path)) == 0) {
            snprintf(own, sizeof own, "/proc/self/fd/%d", files[index]);
            return own;
        }
    }
    return is_reading ? "" : path;
}

// NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters
#define WRAP(type, name, parameters, ...)                  \
    type __real_##name parameters;                         \
    type __wrap_##name parameters;                         \
    type __wrap_##name parameters                          \
    {                                                      \
        return __real_##name(stand_in(path), __VA_ARGS__); \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef bool visitor(struct slice line, void *context);

WRAP(FILE *, fopen, (const char *path, const char *mode), mode)
WRAP(int, open, (const char *path, int flags, mode_t mode), flags, mode)
WRAP(struct slice, proc_read_file, (const char *path, char *buffer, size_t size), buffer, size)
WRAP(bool, proc_find_line,
     (const char *path, char *buffer, size_t size, visitor *visit, void *context), buffer, size,
     visit, context)

int __wrap_open_regular(const char *path, int flags);
int __wrap_open_regular(const char *path, int flags)
{
    return __wrap_open(path, flags, 0);
}

static void check_process(const struct process_reading *process)
{
    for (size_t index = 1; index < process->areas.count; index++) {
        const struct area *area = &process->areas.items[index];
        REQUIRE(area->size != 0 && area->start >= area[-1].start + area[-1].size);
    }
    for (size_t index = 1; index < process->runs.count; index++) {
        const struct page_run *run = &process->runs.items[index];
        REQUIRE(run->size != 0 && run->start >= run[-1].start + run[-1].size);
    }
}

static void take_account(const struct cgroup_state *cgroup)
{
    struct scope scope = {.cgroup = cgroup->folder,
                          .is_container = cgroup->folder != NULL,
                          .is_version_2 = cgroup->is_version_2,
                          .limit = cgroup->limit};
    ARRAY_PUSH(scope.members)->pid = PID;
    scope_glance(&scope);
    scope_is_near_limit(&scope, MIB);
    struct model model = {.is_live = true};
    struct reading *reading = ARRAY_PUSH(model.readings.all);
    *reading = scope_read(&scope);
    safetensors_measure(reading, "");
    for (size_t index = 0; index < reading->processes.count; index++)
        check_process(&reading->processes.items[index]);
    account_build(&model);
    model_free(&model);
    free(scope.members.items);
}

static void list_process(void)
{
    struct process_list list = {0};
    ARRAY_PUSH(list.processes)->pid = PID;
    process_describe(list.processes.items);
    shared_copies_count(&list);
    process_list_free(&list);
    struct presence presence = presence_of(PID);
    presence_free(&presence);
    user_of(PID);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bundle = bundle_of(data, size);
    for (size_t index = 0; index < bundle.count; index++)
        bundle_write(&bundle.files[index], files[index] = memfd_create("fuzz", 0));
    is_reading = true;
    struct cgroup_state cgroup = cgroup_state_of(PID);
    REQUIRE(cgroup.used <= cgroup.charge && cgroup.headroom <= cgroup.limit);
    take_account(&cgroup);
    cgroup_state_free(&cgroup);
    list_process();
    is_reading = false;
    for (size_t index = 0; index < bundle.count; index++)
        close(files[index]);
    return 0;
}
