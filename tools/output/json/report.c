/* The report as one JSON object with every site and type, whose keys docs/outputs.md lists. */
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "findings/findings.h"
#include "model/sums.h"
#include "output/json/parts.h"
#include "output/writers.h"
#include "passes/rows.h"
#include "passes/symbols/search.h"
#include "util/words.h"

/* Beyond this, a function goes by its short name: templates can take kilobytes. */
#define LONGEST_FUNCTION 80

#define MOST_DOMAIN_ROWS 50

/* The report is written one list item at a time: all of it at once could take gigabytes. */
struct writer {
    FILE *out;
    const struct sites *sites;
    char **frames; /* each location's frames as text, made once for all the sites that share it */
    bool list_is_empty;
};

/* Consumes the value. */
static char *text_of(json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags);
    if (text == NULL)
        out_of_memory();
    json_decref(value);
    return text;
}

/* Writes an object's members without its braces, and consumes it. */
static void write_members(struct writer *writer, json_t *object)
{
    char *text = text_of(object, JSON_EMBED | JSON_REAL_PRECISION(6));
    fputs(text, writer->out);
    free(text);
}

static void begin_list(struct writer *writer, const char *key)
{
    fprintf(writer->out, ",\n\"%s\": [", key);
    writer->list_is_empty = true;
}

static void begin_item(struct writer *writer, json_t *object)
{
    fputs(writer->list_is_empty ? "\n {" : ",\n {", writer->out);
    writer->list_is_empty = false;
    write_members(writer, object);
}

static void write_item(struct writer *writer, json_t *object)
{
    begin_item(writer, object);
    fputc('}', writer->out);
}

static char *frames_text(const struct location *location)
{
    json_t *frames = json_array();
    for (size_t index = 0; index < location->frames.count; index++) {
        const struct frame *frame = &location->frames.items[index];
        json_t *object = json_object();
        bool is_long = frame->function != NULL && strlen(frame->function) > LONGEST_FUNCTION;
        set_key(object, "function", string_value(is_long ? frame->name : frame->function));
        set_source(object, frame->file, frame->line);
        set_key(object, "module", string_value(location->module ? location->module->path : NULL));
        set_key(object, "offset", number_if(location->module != NULL, location->address));
        set_key(object, "language", string_value(frame->is_python ? "python" : "native"));
        set_key(object, "inlined", json_boolean(frame->inlined));
        json_array_append_new(frames, object);
    }
    return text_of(frames, JSON_EMBED | JSON_COMPACT);
}

/* The interpreter's and the importer's frames between lines of Python say nothing, and would be
 * most of the document. */
static bool is_interpreter_frame(const struct location *location)
{
    if (location->frames.items->is_python)
        return starts_with(location->frames.items->file, "<frozen importlib");
    return module_is_interpreter(location->module);
}

static void write_site(struct writer *writer, const struct site *site, json_t *object)
{
    set_key(object, "frames_truncated", json_boolean(site->truncated));
    begin_item(writer, object);
    fputs(", \"frames\": [", writer->out);
    bool in_python = false;
    for (size_t level = 0; level < site->depth; level++) {
        uint32_t number = site->locations[level];
        const struct location *location = &writer->sites->locations.items[number];
        if (in_python && is_interpreter_frame(location))
            continue;
        in_python |= location->frames.items->is_python;
        if (writer->frames[number] == NULL)
            writer->frames[number] = frames_text(location);
        fputs(level != 0 ? ", " : "", writer->out);
        fputs(writer->frames[number], writer->out);
    }
    fputs("]}", writer->out);
}

static int sites_by_usage(const void *a, const void *b)
{
    const struct site *first = *(struct site *const *)a;
    const struct site *second = *(struct site *const *)b;
    int order = usage_compare(&first->usage, &second->usage);
    return order ? order : larger_first(second->number, first->number);
}

static int sites_by_reclaims(const void *a, const void *b)
{
    int order = larger_first((*(struct site *const *)a)->reclaims.bytes,
                             (*(struct site *const *)b)->reclaims.bytes);
    return order ? order : sites_by_usage(a, b);
}

static int types_by_usage(const void *a, const void *b)
{
    const struct type *first = *(struct type *const *)a;
    const struct type *second = *(struct type *const *)b;
    int order = usage_compare(&first->usage, &second->usage);
    return order ? order : larger_first(second->number, first->number);
}

static void *sorted_pointers(const void *items, size_t count,
                             int (*compare)(const void *, const void *))
{
    void *copy = must_alloc(count, sizeof(void *));
    if (count != 0)
        qsort(memcpy(copy, items, count * sizeof(void *)), count, sizeof(void *), compare);
    return copy;
}

static void write_sites(struct writer *writer)
{
    size_t count = writer->sites->all.count;
    struct site **sites = sorted_pointers(writer->sites->all.items, count, sites_by_usage);
    begin_list(writer, "sites");
    for (size_t index = 0; index < count; index++) {
        if (sites[index]->usage.ever_held == 0)
            continue;
        json_t *object = site_object(sites[index]);
        set_numbers(object, FIGURE_KEYS, sites[index]->usage.of, FIGURE_COUNT);
        write_site(writer, sites[index], object);
    }
    fputc(']', writer->out);

    qsort(sites, count, sizeof(void *), sites_by_reclaims);
    begin_list(writer, "reclaim_sites");
    for (size_t index = 0; index < count; index++) {
        const struct reclaims *reclaims = &sites[index]->reclaims;
        if (reclaims->count == 0)
            continue;
        json_t *object = site_object(sites[index]);
        set_key(object, "reclaims", number_value(reclaims->count));
        set_key(object, "reclaimed_bytes", number_value(reclaims->bytes));
        set_key(object, "min_lifetime_ns", number_value(reclaims->shortest));
        set_key(object, "mean_lifetime_ns", number_value(reclaims_mean_lifetime(reclaims)));
        set_key(object, "max_lifetime_ns", number_value(reclaims->longest));
        write_site(writer, sites[index], object);
    }
    fputc(']', writer->out);
    free(sites);
}

static void write_types(struct writer *writer, const struct types *all)
{
    struct type **types = sorted_pointers(all->all.items, all->all.count, types_by_usage);
    begin_list(writer, "types");
    for (size_t index = 0; index < all->all.count; index++) {
        const struct type *type = types[index];
        if (type->usage.ever_held == 0)
            continue;
        json_t *shape = json_array();
        for (size_t axis = 0; axis < type->rank; axis++)
            json_array_append_new(shape, json_integer(type->dims[axis]));
        json_t *object = json_object();
        set_key(object, "name", string_value(type->name));
        set_key(object, "kind", string_value(tarn_kind_name(type->kind)));
        set_key(object, "shape", shape);
        set_key(object, "size", number_value(type->min_size));
        if (type->max_size != type->min_size)
            set_key(object, "max_size", number_value(type->max_size));
        set_numbers(object, FIGURE_KEYS, type->usage.of, FIGURE_COUNT);
        write_item(writer, object);
    }
    fputc(']', writer->out);
    free(types);
}

static json_t *with_row(json_t *object, const uint64_t *of, const char *peak_key)
{
    set_key(object, "allocations", number_value(of[FIGURE_GETS]));
    set_key(object, "requested_bytes", number_value(of[FIGURE_REQUESTED_BYTES]));
    set_key(object, "live_bytes", number_value(of[FIGURE_LIVE_BYTES]));
    set_key(object, peak_key, number_value(of[FIGURE_BYTES_AT_PEAK]));
    return object;
}

static json_t *with_domain_usage(json_t *object, const struct domain_usage *figures,
                                 const char *peak_key)
{
    with_row(object, row_of_domain_usage(figures).of, peak_key);
    set_key(object, "recorded_allocations", number_value(figures->usage.of[FIGURE_GETS]));
    set_key(object, "nested_bytes", number_value(figures->nested_bytes));
    set_key(object, "nested_live_bytes", number_value(figures->nested_live_bytes));
    return object;
}

static void write_domain_sites(struct writer *writer, const struct domain *domain)
{
    for (size_t index = 0; index < domain->sites.count; index++) {
        const struct domain_site *site = domain->sites.items[index];
        write_site(writer, site->site,
                   with_domain_usage(site_object(site->site), &site->figures, "bytes_at_peak"));
    }
}

static void write_domain_rows(struct writer *writer, const struct domain *domain)
{
    struct rows rows = rows_of_domain(domain);
    for (size_t index = 0; index < min_size(rows.all.count, MOST_DOMAIN_ROWS); index++) {
        json_t *object = json_object();
        set_key(object, "name", string_value(rows.all.items[index].label));
        write_item(writer, with_row(object, rows.all.items[index].of, "bytes_at_peak"));
    }
    rows_free(&rows);
}

static void write_domain_labels(struct writer *writer, const struct domain *domain, size_t most)
{
    for (size_t index = 0; index < min_size(domain->labels.count, most); index++) {
        const struct domain_label *label = domain->labels.items[index];
        json_t *object = json_object();
        set_key(object, "name", string_value(label->name));
        set_key(object, "type", string_value(label->type != NULL ? label->type->name : NULL));
        write_item(writer, with_domain_usage(object, &label->figures, "bytes_at_peak"));
    }
}

static void write_domains(struct writer *writer, const struct domains *domains, bool in_full)
{
    begin_list(writer, "domains");
    for (size_t index = 0; index < domains->all.count; index++) {
        const struct domain *domain = domains->all.items[index];
        json_t *object = json_object();
        set_key(object, "name", string_value(domain->name));
        set_key(object, "kind", string_value(DOMAIN_KIND_NAMES[domain->kind]));
        set_key(object, "device", number_if(domain->kind == DOMAIN_DEVICE, domain->device));
        set_key(object, "estimated", json_boolean(domain->is_estimated));
        begin_item(writer, with_domain_usage(object, &domain->figures, "peak_live_bytes"));
        begin_list(writer, "sites");
        if (in_full)
            write_domain_sites(writer, domain);
        else
            write_domain_rows(writer, domain);
        fputc(']', writer->out);
        begin_list(writer, "labels");
        write_domain_labels(writer, domain, in_full ? SIZE_MAX : MOST_DOMAIN_ROWS);
        fputs("]}", writer->out);
        writer->list_is_empty = false;
    }
    fputc(']', writer->out);
}

static json_t *adapters_value(const struct process *process)
{
    json_t *adapters = json_array();
    for (size_t index = 0; index < process->adapters.count; index++) {
        const struct adapter *adapter = &process->adapters.items[index];
        json_t *object = json_object();
        set_key(object, "name", string_value(adapter->name));
        set_key(object, "active", json_boolean(adapter->active));
        set_key(object, "note", string_value(adapter->note));
        json_array_append_new(adapters, object);
    }
    return adapters;
}

static json_t *resident_value(const struct process *process)
{
    if (process->resident.bytes == 0)
        return json_null();
    json_t *object = json_object();
    set_key(object, "peak_bytes", number_value(process->resident.bytes));
    set_key(object, "time_ns", number_value(process->resident.time));
    set_numbers(object, PART_KEYS, process->resident.parts, PART_COUNT);
    set_key(object, "shared_bytes", number_value(process->shared_bytes));
    set_key(object, "minor_faults", number_value(process->minor_faults));
    set_key(object, "major_faults", number_value(process->major_faults));
    return object;
}

static json_t *process_object(const struct process *process)
{
    static const struct {
        const char *key;
        enum recording_flag flag;
    } FLAGS[] = {
        {"forked", RECORDING_FORKED},         {"observed", RECORDING_OBSERVED},
        {"guarded", RECORDING_GUARDED},       {"cut_short", RECORDING_CUT_SHORT},
        {"overflowed", RECORDING_OVERFLOWED}, {"no_stacks", RECORDING_NO_STACKS},
        {"attached", RECORDING_ATTACHED},
    };
    json_t *command = json_array();
    for (size_t word = 0; word < process->command.count; word++)
        json_array_append_new(command, string_value(process->command.items[word]));
    json_t *object = json_object();
    set_key(object, "pid", number_value(process->header.pid));
    set_key(object, "parent_pid", number_value(process->header.parent_pid));
    set_key(object, "command", command);
    set_key(object, "ended", string_value(ENDING_NAMES[process->ending]));
    set_key(object, "file", string_value(process->file));
    set_key(object, "truncated", json_boolean(process->damage != NULL));
    set_key(object, "has_gaps", json_boolean(process->has_gaps));
    for (size_t index = 0; index < COUNT_OF(FLAGS); index++)
        set_key(object, FLAGS[index].key, json_boolean(process->header.flags & FLAGS[index].flag));
    set_key(object, "adapters", adapters_value(process));
    set_key(object, "first_time_ns", number_value(process->first_time));
    set_key(object, "peak_time_ns", number_value(process->peak_time));
    set_key(object, "last_time_ns", number_value(process->last_time));
    set_numbers(object, COUNTER_KEYS, process->counters.of, COUNTER_COUNT);
    set_key(object, "huge_pages", json_boolean(process->header.huge_page_size != 0));
    set_key(object, "has_plan", json_boolean(process->plan.exists));
    set_key(object, "resident", resident_value(process));
    set_key(object, "cycles", cycles_value(process, 1, false));
    return object;
}

static json_t *module_object(const struct module *module)
{
    char *id = module_build_id_text(module);
    json_t *object = json_object();
    set_key(object, "path", string_value(module->path));
    set_key(object, "build_id", string_value(module->build_id_size != 0 ? id : NULL));
    set_key(object, "problem", string_value(module->problem));
    free(id);
    return object;
}

json_t *finding_object(const struct finding *finding)
{
    json_t *object = json_object();
    set_key(object, "kind", string_value(FINDING_KEYS[finding->kind]));
    set_key(object, "problem", json_boolean(finding->is_problem));
    set_key(object, "summary", string_value(finding->summary));
    set_key(object, "evidence", string_value(finding->evidence));
    set_key(object, "next", string_value(finding->next));
    set_key(object, "bytes", number_value(finding->bytes));
    set_key(object, "bytes_per_cycle", number_value(finding->bytes_per_cycle));
    set_key(object, "limit_bytes", number_or_null(finding->limit));
    set_key(object, "site", site_object(finding->site));
    return object;
}

/* What is true only of one container. */
static json_t *verdicts_object(const struct model *model, json_t *findings, json_t *fleet)
{
    json_t *object = json_object();
    set_key(object, "fleet", fleet);
    set_key(object, "findings", findings);
    set_key(object, "account", account_value(&model->account));
    set_key(object, "devices", devices_value(model));
    return object;
}

static json_t *own_verdicts(const struct model *model)
{
    struct findings findings = findings_of(model);
    json_t *list = json_array();
    for (size_t index = 0; index < findings.all.count; index++)
        json_array_append_new(list, finding_object(&findings.all.items[index]));
    findings_free(&findings);
    return verdicts_object(model, list, json_null());
}

static json_t *with_totals(json_t *object, const struct model *model)
{
    set_numbers(object, COUNTER_KEYS, model->counters.of, COUNTER_COUNT);
    set_key(object, "truncated", json_boolean(model_count_damaged(model)));
    set_key(object, "skipped_files", number_value(model->skipped_files));
    set_key(object, "observed", json_boolean(model_count_flagged(model, RECORDING_OBSERVED)));
    uint64_t typed = model_typed_bytes(model);
    uint64_t scratch = model_scratch_bytes(model);
    uint64_t typable = model->counters.of[COUNTER_REQUESTED_BYTES] - scratch;
    set_key(object, "typed_bytes", number_value(typed));
    set_key(object, "scratch_bytes", number_value(scratch));
    set_key(object, "typed_share",
            typable != 0 ? json_real((double)typed / (double)typable) : json_null());
    json_t *routes = json_object();
    set_numbers(routes, COUNTER_KEYS + COUNTER_POOL_HITS, model->route_bytes, ROUTE_COUNT);
    set_key(object, "bytes_by_route", routes);

    json_t *releases = json_array();
    for (size_t cause = 0; cause <= RELEASE_OTHER; cause++) {
        if (cause == RELEASE_OTHER && model->releases[cause].count == 0)
            continue;
        json_t *item = json_object();
        set_key(item, "cause", string_value(RELEASE_CAUSE_NAMES[cause]));
        set_key(item, "releases", number_value(model->releases[cause].count));
        set_key(item, "released_bytes", number_value(model->releases[cause].bytes));
        json_array_append_new(releases, item);
    }
    set_key(object, "releases", releases);
    set_key(object, "cycles", cycles_value(model->processes.items, model->processes.count, true));
    set_key(object, "pools", objects_value(&model->objects, true));
    set_key(object, "workspaces", objects_value(&model->objects, false));
    return object;
}

static void write_document(const struct model *model, json_t *verdicts, bool in_full, FILE *out)
{
    const struct sites *sites = &model->sites;
    struct writer writer = {out, sites, must_alloc(sites->locations.count, sizeof(char *)), true};
    fputc('{', out);
    write_members(&writer, with_totals(verdicts, model));

    begin_list(&writer, "processes");
    for (size_t index = 0; index < model->processes.count; index++)
        write_item(&writer, process_object(&model->processes.items[index]));
    fputc(']', out);
    if (in_full) {
        write_types(&writer, &model->types);
        write_sites(&writer);
    }
    write_domains(&writer, &model->domains, in_full);
    begin_list(&writer, "modules");
    for (size_t index = 0; index < sites->modules.count; index++)
        write_item(&writer, module_object(sites->modules.items[index]));
    fputs("]}\n", out);

    for (size_t index = 0; index < sites->locations.count; index++)
        free(writer.frames[index]);
    free(writer.frames);
}

void report_write_json(const struct model *model, FILE *out)
{
    write_document(model, own_verdicts(model), true, out);
}

void fleet_write_json(const struct ranking *ranking, const struct model *first,
                      const struct model *sums, json_t *findings, FILE *out)
{
    write_document(sums, verdicts_object(first, findings, fleet_value(ranking)), true, out);
}

char *report_json_text(const struct model *model)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        out_of_memory();
    write_document(model, own_verdicts(model), false, out);
    if (fclose(out) != 0)
        out_of_memory();
    return text;
}
