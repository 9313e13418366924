#include "output/inspect.h"

#include <stdlib.h>

#include "base/text.h"
#include "output/html/data.h"
#include "output/json/parts.h"
#include "output/text/parts.h"
#include "util/cells.h"
#include "util/files.h"
#include "util/words.h"

#define MOST_PROCESSES 10
#define MOST_SITES 5
#define ROW_FORMAT "%10s %10s %10s  %-10s %s"

static const char *const INVOLVEMENT_KEYS[INVOLVEMENT_COUNT] = {"none", "run", "record",
                                                                "unreadable"};

/* ---- Sentences, as pairs of a heading and a text ---- */

__attribute__((format(printf, 3, 4))) static void add_note(json_t *notes, const char *heading,
                                                           const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    json_array_append_new(notes, json_pack("[so]", heading, string_value(line)));
}

static void note_cgroup(json_t *notes, const struct cgroup_state *cgroup, bool is_named)
{
    if (is_named)
        add_note(notes, "Cgroup", "%s", cgroup->name);
    if (cgroup->limit == 0)
        add_note(notes, "Limit", "none; the cgroup is charged %s", size_text(cgroup->charge).text);
    else
        add_note(notes, "Limit", "%s, with %s of headroom (%s); the cgroup is charged %s",
                 size_text(cgroup->limit).text, size_text(cgroup->headroom).text,
                 share_cell(cgroup->headroom, cgroup->limit).text, size_text(cgroup->charge).text);
    add_note(notes, "OOM kills", "%s since the cgroup was made",
             cgroup->kills != 0 ? count_cell(cgroup->kills).text : "none");
}

static json_t *cgroup_notes(const struct survey *survey)
{
    json_t *notes = json_array();
    for (size_t index = 0; index < min_size(survey->cgroups.count, MOST_PROCESSES); index++)
        note_cgroup(notes, &survey->cgroups.items[index], survey->cgroups.count > 1);
    if (survey->cgroups.count == 0)
        add_note(notes, "Limit", "unknown, since no memory cgroup can be read");
    return notes;
}

/* The master of a worker, since a PID stands for its descendants too. */
static uint64_t oldest_ancestor(const struct reading *reading, uint64_t pid)
{
    const struct process_reading *process = reading_find(reading, pid);
    for (size_t step = 0; step < reading->processes.count && process != NULL; step++) {
        pid = process->pid;
        process = reading_find(reading, process->parent);
        if (process != NULL && process->tarn.workspace.range == 0)
            break;
    }
    return pid;
}

static void note_next(json_t *notes, const struct inspection *inspection)
{
    const struct survey *survey = &inspection->survey;
    const struct surveyed *largest = survey->processes.items;
    if (survey->processes.count == 0 || survey->is_near_limit)
        return;
    if (largest->involvement == TARN_ABSENT) {
        add_note(notes, "Next", "%s",
                 "tarn run -- COMMAND would tell big buffers from idle memory, and give that back");
        add_note(notes, "Next", "%s",
                 "tarn record -- COMMAND would name the line that allocated each byte");
    } else if (largest->involvement == TARN_RUNNING) {
        add_note(
            notes, "Next", "tarn record --pid %lu would name the lines that allocate from now on",
            oldest_ancestor(inspection->model.readings.all.items, (uint64_t)largest->live.pid));
    } else if (largest->involvement == TARN_RECORDING) {
        char *folder = path_folder(largest->presence.recording);
        char *typed = shell_path(folder);
        add_note(notes, "Next", "tarn report %s says what grows", typed);
        free(typed);
        free(folder);
    }
}

static json_t *advice_notes(const struct inspection *inspection)
{
    const struct survey *survey = &inspection->survey;
    json_t *notes = json_array();
    size_t unread = survey_count(survey, TARN_UNREADABLE);
    if (survey->is_near_limit)
        add_note(notes, "Note", "%s",
                 "this near the limit no pages are read, as that could make one OOM kill into two");
    if (unread != 0)
        add_note(notes, "Note",
                 "%zu process%s could not be read (that takes the same user or root, in view of "
                 "its pid)",
                 unread, plural(unread, "es"));
    if (inspection->lacks_room)
        add_note(notes, "Note", "%s",
                 "there is too little headroom to read the recording here (run this on the host)");
    note_next(notes, inspection);
    return notes;
}

/* ---- Text ---- */

static void print_notes(json_t *notes, FILE *out)
{
    for (size_t index = 0; index < json_array_size(notes); index++) {
        json_t *note = json_array_get(notes, index);
        print_fitted(out, 2 * (size_t)LINE_WIDTH, "%-10s%s",
                     json_string_value(json_array_get(note, 0)),
                     json_string_value(json_array_get(note, 1)));
    }
    json_decref(notes);
}

static void print_sites(const struct account *account, FILE *out)
{
    size_t shown = 0;
    for (size_t index = 0; index < account->owners.count && shown < MOST_SITES; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->site == NULL || owner->peak.bytes <= account->points.items->total / 200)
            continue;
        if (shown++ == 0)
            fputs("\nLargest call sites\n", out);
        print_fitted(out, LINE_WIDTH, "%10s  %-15s %s",
                     bytes_cell(owner->peak.bytes, owner->peak.error != 0).text,
                     OWNER_KIND_WORDS[owner->kind], owner->name);
    }
}

static void print_processes(const struct survey *survey, FILE *out)
{
    print_fitted(out, LINE_WIDTH, ROW_FORMAT, "pid", "RSS", "PSS", "tarn", "command");
    for (size_t index = 0; index < min_size(survey->processes.count, MOST_PROCESSES); index++) {
        const struct surveyed *one = &survey->processes.items[index];
        char pid[16];
        snprintf(pid, sizeof pid, "%d", one->live.pid);
        fprintf(out, ROW_FORMAT, pid, size_text(one->live.resident_bytes).text,
                one->proportional_bytes != 0 ? size_text(one->proportional_bytes).text : "-",
                INVOLVEMENT_KEYS[one->involvement], "");
        print_fitted(out, LINE_WIDTH - 45, "%s", one->live.title);
    }
    if (survey->processes.count > MOST_PROCESSES)
        fprintf(out, "%10s and %zu more\n", "", survey->processes.count - MOST_PROCESSES);
}

static char *title_of(const struct inspection *inspection)
{
    return inspection->survey.is_near_limit ? must_format("the container's charge")
                                            : account_scope_text(&inspection->model.account);
}

void inspection_write_text(const struct inspection *inspection, FILE *out)
{
    const struct account *account = &inspection->model.account;
    char *title = title_of(inspection);
    fprintf(out, "%-10s%s: %s\n", "Memory", size_text(account->points.items->total).text, title);
    free(title);
    print_account_kinds(account, out);
    print_notes(cgroup_notes(&inspection->survey), out);
    print_sites(account, out);
    fputc('\n', out);
    print_devices(&inspection->model, out);
    print_processes(&inspection->survey, out);
    json_t *advice = advice_notes(inspection);
    if (json_array_size(advice) != 0)
        fputc('\n', out);
    print_notes(advice, out);
}

/* ---- JSON ---- */

static json_t *cgroup_object(const struct cgroup_state *cgroup)
{
    json_t *object = json_object();
    bool is_limited = cgroup->limit != 0;
    set_key(object, "name", string_value(cgroup->name));
    set_key(object, "charge_bytes", number_value(cgroup->charge));
    set_key(object, "limit_bytes", is_limited ? number_value(cgroup->limit) : json_null());
    set_key(object, "headroom_bytes", is_limited ? number_value(cgroup->headroom) : json_null());
    set_key(object, "oom_kills", number_value(cgroup->kills));
    return object;
}

static json_t *process_object(const struct surveyed *one)
{
    json_t *object = json_object();
    set_key(object, "pid", number_value((uint64_t)one->live.pid));
    set_key(object, "command", string_value(one->live.command));
    set_key(object, "resident_bytes", number_value(one->live.resident_bytes));
    set_key(object, "pss_bytes",
            one->proportional_bytes != 0 ? number_value(one->proportional_bytes) : json_null());
    set_key(object, "tarn", string_value(INVOLVEMENT_KEYS[one->involvement]));
    set_key(object, "recording", string_value(one->presence.recording));
    json_t *counters = one->has_counters ? json_object() : json_null();
    if (one->has_counters)
        set_numbers(counters, COUNTER_KEYS, one->live.counters.of, COUNTER_COUNT);
    set_key(object, "counters", counters);
    return object;
}

void inspection_write_json(const struct inspection *inspection, FILE *out)
{
    const struct survey *survey = &inspection->survey;
    json_t *cgroups = json_array();
    for (size_t index = 0; index < survey->cgroups.count; index++)
        json_array_append_new(cgroups, cgroup_object(&survey->cgroups.items[index]));
    json_t *processes = json_array();
    for (size_t index = 0; index < survey->processes.count; index++)
        json_array_append_new(processes, process_object(&survey->processes.items[index]));
    json_t *advice = advice_notes(inspection);
    json_t *notes = json_array();
    for (size_t index = 0; index < json_array_size(advice); index++)
        json_array_append(notes, json_array_get(json_array_get(advice, index), 1));
    json_decref(advice);

    json_t *document = json_object();
    set_key(document, "account", account_value(&inspection->model.account));
    set_key(document, "devices", devices_value(&inspection->model));
    set_key(document, "near_limit", json_boolean(survey->is_near_limit));
    set_key(document, "cgroups", cgroups);
    set_key(document, "processes", processes);
    set_key(document, "notes", notes);
    print_value(document, out);
}

/* ---- HTML ---- */

void inspection_write_html(const struct inspection *inspection, FILE *out)
{
    const struct survey *survey = &inspection->survey;
    json_t *notes = cgroup_notes(survey);
    json_t *advice = advice_notes(inspection);
    json_array_extend(notes, advice);
    json_decref(advice);
    char *data = data_text_of_account(
        &inspection->model, survey->processes.count != 0 ? survey->processes.items->live.title : "",
        notes);
    html_write_page(data, out);
    free(data);
}
