/* The running processes as a table, as JSON, and as Prometheus text. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/text.h"
#include "output/json/parts.h"
#include "output/writers.h"
#include "util/cells.h"
#include "util/escape.h"

#define ROW_FORMAT "%8s %9s %9s %9s %9s %9s %8s  "
#define ROW_WIDTH 69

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
        fputs("No process of yours has routed a buffer through tarn.\n", out);
        return;
    }
    fprintf(out, ROW_FORMAT "%s\n", "pid", "resident", "footprint", "live", "peak live",
            earlier != NULL ? "gets/s" : "gets", earlier != NULL ? "spills/s" : "spills",
            "command");
    for (size_t index = 0; index < list->processes.count && index + 1 < rows; index++) {
        const struct live_process *process = &list->processes.items[index];
        const uint64_t *of = process->counters.of;
        char pid[16];
        snprintf(pid, sizeof pid, "%d", process->pid);
        fprintf(out, ROW_FORMAT, pid, size_text(process->resident_bytes).text,
                size_text(of[COUNTER_FOOTPRINT_BYTES]).text, size_text(of[COUNTER_LIVE_BYTES]).text,
                size_text(of[COUNTER_PEAK_LIVE_BYTES]).text,
                rate_cell(list, process, earlier, COUNTER_GETS).text,
                rate_cell(list, process, earlier, COUNTER_SPILLS).text);
        print_fitted(out, max_size(excess(width, ROW_WIDTH), 10), "%s", process->title);
    }
    size_t stale = 0;
    for (size_t index = 0; index < list->processes.count; index++)
        stale += list->processes.items[index].counters.of[COUNTER_STALE_PLANS] != 0;
    if (stale != 0 && list->processes.count + 1 < rows)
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
        set_numbers(object, COUNTER_KEYS, process->counters.of, COUNTER_COUNT);
        json_array_append_new(items, object);
        counters_add(&sum, &process->counters);
    }
    json_t *document = json_object();
    set_numbers(document, COUNTER_KEYS, sum.of, COUNTER_COUNT);
    set_key(document, "processes", items);
    print_value(document, out);
}

static void print_sample(FILE *out, const char *name, const char *suffix,
                         const struct live_process *process, uint64_t value)
{
    fprintf(out, "tarn_%s%s{pid=\"%d\",command=\"", name, suffix, process->pid);
    char *command = escape_invalid(process->command);
    for (const char *letter = command; *letter != '\0'; letter++) {
        if (*letter == '\\' || *letter == '"' || *letter == '\n')
            fputc('\\', out);
        fputc(*letter == '\n' ? 'n' : (unsigned char)*letter < ' ' ? ' ' : *letter, out);
    }
    free(command);
    fprintf(out, "\"} %lu\n", value);
}

void view_prometheus(FILE *out, const struct process_list *list)
{
    static const char *const HELP[COUNTER_COUNT] = {
        [COUNTER_GETS] = "Buffers routed.",
        [COUNTER_POOL_HITS] = "Gets met by an idle buffer of the same type.",
        [COUNTER_WORKSPACE_HITS] = "Gets met by free space in the workspace.",
        [COUNTER_GROWTHS] = "Gets that extended the workspace.",
        [COUNTER_SPILLS] = "Gets that did not fit in the workspace.",
        [COUNTER_RECLAIMS] = "Routed buffers freed.",
        [COUNTER_REQUESTED_BYTES] = "Bytes of all gets.",
        [COUNTER_SPILLED_BYTES] = "Bytes of all spills.",
        [COUNTER_RELEASED_BYTES] = "Idle bytes given back to the system.",
        [COUNTER_LIVE_BYTES] = "Bytes of the routed buffers in use.",
        [COUNTER_PEAK_LIVE_BYTES] = "The most live bytes so far.",
        [COUNTER_FOOTPRINT_BYTES] = "Bytes of the pages held for routed buffers.",
        [COUNTER_PEAK_FOOTPRINT_BYTES] = "The biggest footprint so far.",
        [COUNTER_PLANNED_GETS] = "Gets that went where the plan said.",
        [COUNTER_PLANNED_BYTES] = "Bytes of those gets.",
        [COUNTER_STALE_PLANS] = "1 if the plan no longer describes the process.",
    };
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++) {
        const char *name = COUNTER_KEYS[counter];
        bool only_rises = counter_only_rises((enum counter)counter);
        const char *suffix = only_rises ? "_total" : "";
        fprintf(out, "# HELP tarn_%s%s %s\n# TYPE tarn_%s%s %s\n", name, suffix, HELP[counter],
                name, suffix, only_rises ? "counter" : "gauge");
        for (size_t index = 0; index < list->processes.count; index++) {
            const struct live_process *process = &list->processes.items[index];
            print_sample(out, name, suffix, process, process->counters.of[counter]);
        }
    }
}
