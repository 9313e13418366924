/* The running processes as a table and as JSON. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/text.h"
#include "output/json/parts.h"
#include "output/writers.h"
#include "util/cells.h"

#define ROW_FORMAT "%8s %9s %9s %9s %9s %9s %9s %8s  "
#define ROW_WIDTH 79

static struct cell rate_cell(const struct process_list *list, const struct live_process *process,
                             const struct process_list *earlier, enum counter counter)
{
    uint64_t count = process->counters.of[counter];
    if (earlier == NULL)
        return count_cell(count);
    const struct live_process *before = process_list_find(earlier, process->pid);
    if (before == NULL)
        return (struct cell){"-"};
    double seconds = (double)(list->time - earlier->time) / (double)NS_PER_SECOND;
    return count_cell((uint64_t)((double)excess(count, before->counters.of[counter]) / seconds));
}

void view_table(FILE *out, const struct process_list *list, const struct process_list *earlier,
                size_t width, size_t rows)
{
    if (list->processes.count == 0) {
        fputs("No process of yours has allocated a big buffer under tarn.\n", out);
        return;
    }
    fprintf(out, ROW_FORMAT "%s\n", "pid", "RSS", "headroom", "footprint", "live", "peak live",
            earlier != NULL ? "allocs/s" : "allocs", earlier != NULL ? "spills/s" : "spills",
            "command");
    for (size_t index = 0; index < list->processes.count && index + 1 < rows; index++) {
        const struct live_process *process = &list->processes.items[index];
        const uint64_t *of = process->counters.of;
        const struct cgroup_state *cgroup = &list->cgroups.items[process->cgroup];
        char pid[16];
        snprintf(pid, sizeof pid, "%d", process->pid);
        fprintf(out, ROW_FORMAT, pid, size_text(process->resident_bytes).text,
                cgroup->limit != 0 ? size_text(cgroup->headroom).text : "-",
                size_text(of[COUNTER_FOOTPRINT_BYTES]).text, size_text(of[COUNTER_LIVE_BYTES]).text,
                size_text(of[COUNTER_PEAK_LIVE_BYTES]).text,
                rate_cell(list, process, earlier, COUNTER_GETS).text,
                rate_cell(list, process, earlier, COUNTER_SPILLS).text);
        print_fitted(out, max_size(excess(width, ROW_WIDTH), 10), "%s", process->title);
    }
    size_t lines = list->processes.count + 1;
    if (list->saved_bytes != 0 && lines < rows) {
        print_fitted(out, width, "Sharing saves %s.", size_text(list->saved_bytes).text);
        lines++;
    }
    size_t stale = 0;
    for (size_t index = 0; index < list->processes.count; index++)
        stale += list->processes.items[index].counters.of[COUNTER_STALE_PLANS] != 0;
    if (stale != 0 && lines < rows)
        print_fitted(
            out, width,
            "The plan is stale in %zu process%s; record under it, and tarn report says why.", stale,
            plural(stale, "es"));
}

void view_json(FILE *out, const struct process_list *list)
{
    json_t *items = json_array();
    struct counters sum = {0};
    for (size_t index = 0; index < list->processes.count; index++) {
        const struct live_process *process = &list->processes.items[index];
        json_t *object = json_object();
        set_key(object, "pid", number_value((uint64_t)process->pid));
        set_key(object, "command", string_value(process->command));
        set_key(object, "resident_bytes", number_value(process->resident_bytes));
        set_key(object, "shared_bytes", number_value(process->shared_bytes));
        const struct cgroup_state *cgroup = &list->cgroups.items[process->cgroup];
        set_key(object, "headroom_bytes",
                cgroup->limit != 0 ? number_value(cgroup->headroom) : json_null());
        set_numbers(object, COUNTER_KEYS, process->counters.of, COUNTER_COUNT);
        json_array_append_new(items, object);
        counters_add(&sum, &process->counters);
    }
    json_t *document = json_object();
    set_numbers(document, COUNTER_KEYS, sum.of, COUNTER_COUNT);
    set_key(document, "sharing_saved_bytes", number_value(list->saved_bytes));
    set_key(document, "processes", items);
    print_value(document, out);
}
