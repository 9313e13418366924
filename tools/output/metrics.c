#include "output/metrics.h"

#include <stdlib.h>

#include "base/arith.h"
#include "util/escape.h"

static void print_family(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP tarn_%s %s\n# TYPE tarn_%s %s\n", name, help, name, type);
}

static void print_label(FILE *out, const char *name, const char *bytes)
{
    char *text = escape_invalid(bytes);
    fprintf(out, "%s=\"", name);
    for (const char *letter = text; *letter != '\0'; letter++) {
        if (*letter == '\\' || *letter == '"' || *letter == '\n')
            fputc('\\', out);
        fputc(*letter == '\n' ? 'n' : (unsigned char)*letter < ' ' ? ' ' : *letter, out);
    }
    fputc('"', out);
    free(text);
}

/* ---- Processes ---- */

static void begin_of_process(FILE *out, const char *name, const struct live_process *process)
{
    fprintf(out, "tarn_%s{pid=\"%d\",", name, process->pid);
    print_label(out, "command", process->command);
}

static void print_of_process(FILE *out, const char *name, const struct live_process *process,
                             uint64_t value)
{
    begin_of_process(out, name, process);
    fprintf(out, "} %lu\n", value);
}

static void print_processes(FILE *out, const struct live_process *processes, size_t count)
{
    static const char *const HELP[COUNTER_COUNT] = {
        [COUNTER_GETS] = "Allocations of big buffers.",
        [COUNTER_POOL_HITS] = "Allocations met by an idle buffer of the same type.",
        [COUNTER_WORKSPACE_HITS] = "Allocations met by free space in the workspace.",
        [COUNTER_GROWTHS] = "Allocations that extended the workspace.",
        [COUNTER_SPILLS] = "Allocations that did not fit in the workspace.",
        [COUNTER_RECLAIMS] = "Big buffers freed.",
        [COUNTER_REQUESTED_BYTES] = "Bytes of all those allocations.",
        [COUNTER_SPILLED_BYTES] = "Bytes of all spills.",
        [COUNTER_RELEASED_BYTES] = "Idle bytes given back to the system.",
        [COUNTER_LIVE_BYTES] = "Bytes of the big buffers in use.",
        [COUNTER_PEAK_LIVE_BYTES] = "The most live bytes so far.",
        [COUNTER_FOOTPRINT_BYTES] = "Bytes of the pages held for big buffers.",
        [COUNTER_PEAK_FOOTPRINT_BYTES] = "The biggest footprint so far.",
        [COUNTER_PLANNED_GETS] = "Allocations that went where the plan said.",
        [COUNTER_PLANNED_BYTES] = "Bytes of those allocations.",
        [COUNTER_STALE_PLANS] = "1 if the plan no longer describes the process.",
    };
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        bool only_rises = counter_only_rises(counter);
        char *name = must_format("%s%s", COUNTER_KEYS[counter], only_rises ? "_total" : "");
        print_family(out, name, only_rises ? "counter" : "gauge", HELP[counter]);
        for (size_t index = 0; index < count; index++)
            print_of_process(out, name, &processes[index], processes[index].counters.of[counter]);
        free(name);
    }
    print_family(out, "resident_bytes", "gauge", "The process's RSS.");
    for (size_t index = 0; index < count; index++)
        print_of_process(out, "resident_bytes", &processes[index], processes[index].resident_bytes);
    print_family(out, "shared_bytes", "gauge", "The part of the RSS that --share stores.");
    for (size_t index = 0; index < count; index++)
        print_of_process(out, "shared_bytes", &processes[index], processes[index].shared_bytes);
}

static void print_devices(FILE *out, const struct live_process *processes, size_t count)
{
    static const struct {
        const char *name, *type, *help;
    } FIGURES[] = {
        {"gpu_allocated_bytes", "gauge", "PyTorch's tensors on the GPU."},
        {"gpu_reserved_bytes", "gauge", "What PyTorch holds of the GPU, with those tensors."},
        {"gpu_cuda_malloc_bytes", "gauge", "What else the CUDA runtime has allocated there."},
        {"gpu_failures_total", "counter", "Allocations that failed for lack of memory there."},
    };
    for (size_t figure = 0; figure < COUNT_OF(FIGURES); figure++) {
        print_family(out, FIGURES[figure].name, FIGURES[figure].type, FIGURES[figure].help);
        for (size_t index = 0; index < count; index++) {
            const struct live_process *process = &processes[index];
            for (size_t place = 0; place < process->devices.count; place++) {
                const struct live_device *one = &process->devices.all[place];
                uint64_t of[] = {one->levels.allocated, one->levels.reserved, one->levels.direct,
                                 one->failures};
                begin_of_process(out, FIGURES[figure].name, process);
                fprintf(out, ",device=\"%lu\",bus=\"%s\"} %lu\n", one->number, one->bus.text,
                        of[figure]);
            }
        }
    }
}

/* ---- Cgroups ---- */

enum cgroup_figure {
    OF_PROCESSES,
    OF_USED,
    OF_CHARGE,
    OF_LIMIT,
    OF_HEADROOM,
    OF_KILLS,
    OF_COUNT
};

static const struct {
    const char *name, *type, *help;
} CGROUP_FIGURES[OF_COUNT] = {
    [OF_PROCESSES] = {"processes", "gauge", "Processes of the cgroup that run under tarn."},
    [OF_USED] = {"memory_used_bytes", "gauge",
                 "Memory that the kernel cannot drop: the cgroup's if it has a limit, and else "
                 "the anonymous RSS of its processes under tarn."},
    [OF_CHARGE] = {"cgroup_charge_bytes", "gauge", "All that is charged, with the page cache."},
    [OF_LIMIT] = {"cgroup_limit_bytes", "gauge", "The lowest limit of the cgroup and those above."},
    [OF_HEADROOM] = {"cgroup_headroom_bytes", "gauge", "What can be added before the limit."},
    [OF_KILLS] = {"cgroup_oom_kills_total", "counter", "Processes killed for lack of memory."},
};

/* Returns false if the cgroup has no such figure. One without a limit may hold a whole machine, so
 * its charge says little of the server. */
static bool figure_of(const struct process_list *list, size_t place, enum cgroup_figure figure,
                      uint64_t *value)
{
    const struct cgroup_state *cgroup = &list->cgroups.items[place];
    uint64_t of[OF_COUNT] = {[OF_CHARGE] = cgroup->charge,
                             [OF_LIMIT] = cgroup->limit,
                             [OF_HEADROOM] = cgroup->headroom,
                             [OF_KILLS] = cgroup->kills};
    for (size_t index = 0; index < list->processes.count; index++) {
        if (list->processes.items[index].cgroup == place) {
            of[OF_PROCESSES]++;
            of[OF_USED] += list->processes.items[index].anonymous_bytes;
        }
    }
    if (cgroup->limit != 0 || of[OF_PROCESSES] == 0)
        of[OF_USED] = cgroup->used;
    *value = of[figure];
    if (figure == OF_LIMIT || figure == OF_HEADROOM)
        return cgroup->limit != 0;
    return figure == OF_PROCESSES || (figure == OF_USED && *value != 0) || cgroup->charge != 0;
}

static void begin_of_cgroup(FILE *out, const char *name, const char *cgroup)
{
    fprintf(out, "tarn_%s{", name);
    print_label(out, "cgroup", cgroup);
}

static void print_pressure(FILE *out, const struct process_list *list)
{
    static const char NAME[] = "cgroup_pressure_seconds_total";
    print_family(out, NAME, "counter", "Time in which some threads, or all, waited for memory.");
    for (size_t place = 0; place < list->cgroups.count; place++) {
        const struct cgroup_state *cgroup = &list->cgroups.items[place];
        for (enum stall stall = 0; cgroup->has_pressure && stall < STALL_COUNT; stall++) {
            begin_of_cgroup(out, NAME, cgroup->name);
            fprintf(out, ",stall=\"%s\"} %.6f\n", stall == STALL_SOME ? "some" : "full",
                    (double)cgroup->stalled_us[stall] / 1e6);
        }
    }
}

void metrics_write(FILE *out, const struct process_list *list, size_t most)
{
    print_processes(out, list->processes.items, min_size(list->processes.count, most));
    print_devices(out, list->processes.items, min_size(list->processes.count, most));
    print_family(out, "sharing_saved_bytes", "gauge", "What --share saves among these processes.");
    fprintf(out, "tarn_sharing_saved_bytes %lu\n", list->saved_bytes);
    for (enum cgroup_figure figure = 0; figure < OF_COUNT; figure++) {
        const char *name = CGROUP_FIGURES[figure].name;
        print_family(out, name, CGROUP_FIGURES[figure].type, CGROUP_FIGURES[figure].help);
        for (size_t place = 0; place < list->cgroups.count; place++) {
            uint64_t value;
            if (!figure_of(list, place, figure, &value))
                continue;
            begin_of_cgroup(out, name, list->cgroups.items[place].name);
            fprintf(out, "} %lu\n", value);
        }
    }
    print_pressure(out, list);
}

/* ---- The account ---- */

void metrics_begin_accounts(FILE *out)
{
    print_family(out, "account_bytes", "gauge", "All memory by its kind of owner, when last read.");
}

void metrics_write_account(FILE *out, const char *cgroup, const struct account_point *point)
{
    for (size_t kind = 0; kind <= OWNER_KIND_COUNT; kind++) {
        bool is_owned = kind < OWNER_KIND_COUNT;
        begin_of_cgroup(out, "account_bytes", cgroup);
        fprintf(out, ",kind=\"%s\"} %lu\n", is_owned ? OWNER_KIND_KEYS[kind] : "unexplained",
                is_owned ? point->kinds[kind] : point->unexplained);
    }
}
