#include "model/builder.h"

#include <stdlib.h>
#include <string.h>

#include "router/router.h"

#define MAX_ADAPTERS 64

struct held {
    struct type *type;
    uint64_t peak_before;
    enum route route; /* ROUTE_COUNT if a snapshot gave it, so that no get was counted */
};

/* The reading of one process, and what its file's ids stand for. */
struct builder {
    struct model *model;
    struct process *process;
    struct peak_tracker peaks;
    struct observation seen;
    struct plan *plan; /* without its steps, or NULL */
    ARRAY(uint32_t) modules;
    ARRAY(struct site *) sites;
    ARRAY(struct type *) types;
    ARRAY(uint32_t) sources;
    ARRAY(const char *) labels;
    ARRAY(struct held) slots;
    uint64_t least_shared; /* 0 until a sample has measured it */
};

static void define_stack(struct builder *builder, const struct event *event)
{
    struct sites *sites = &builder->model->sites;
    uint32_t locations[STACK_MAX_FRAMES] = {0};
    size_t depth = 0;
    for (size_t index = 0; index < event->frame_count; index++) {
        struct recorded_frame frame = event->frames[index];
        if (frame.module != MODULE_OF_SOURCES)
            locations[depth++] =
                sites_add_address(sites, builder->modules.items[frame.module], frame.address);
        else if (frame.address != 0)
            locations[depth++] = builder->sources.items[frame.address];
    }
    struct site *site = sites_add(sites, locations, depth);
    site->truncated |= event->record.stack.truncated != 0;
    *ARRAY_AT(builder->sites, event->record.stack.id) = site;
}

static void note_adapter(struct process *process, const struct event *event)
{
    char *name = must_copy(event->names[0].data, event->names[0].length);
    size_t place = 0;
    while (place < process->adapters.count &&
           strcmp(process->adapters.items[place].name, name) != 0)
        place++;
    place = min_size(place, MAX_ADAPTERS - 1);
    struct adapter *adapter = ARRAY_AT(process->adapters, place);
    free(adapter->name);
    free(adapter->note);
    *adapter = (struct adapter){name, must_copy(event->names[1].data, event->names[1].length),
                                event->record.adapter.active != 0};
}

static void read_plan(struct builder *builder, const struct record *record)
{
    if (builder->plan == NULL)
        builder->plan = must_alloc(1, sizeof *builder->plan);
    builder->process->plan.exists = record_plan(record, builder->plan);
}

static void note_staleness(struct process *process, const struct plan *plan)
{
    process->plan.reserve = plan->reserve;
    process->plan.expect = plan->expect;
    process->plan.staleness = staleness_of(plan, process->plan.matched, &process->counters);
    process->counters.of[COUNTER_STALE_PLANS] = process->plan.staleness != STALE_NOT;
}

static void set_footprint(struct builder *builder, uint64_t rise, uint64_t fall)
{
    struct counters *counters = &builder->process->counters;
    uint64_t footprint = excess(counters->of[COUNTER_FOOTPRINT_BYTES] + rise, fall);
    counters_set_level(counters, COUNTER_FOOTPRINT_BYTES, min_size(footprint, SIZE_CEILING));
}

static void start(struct builder *builder, const struct event *event)
{
    const struct record *record = &event->record;
    struct process *process = builder->process;
    if (builder->peaks.epoch == 0) {
        process->first_time = event->time;
        process->threshold = record->start.threshold;
        process->limit = record->start.limit;
        for (struct slice words = {(const char *)record->tail, record->tail_size};
             words.length != 0;) {
            size_t length = strnlen(words.data, words.length);
            *ARRAY_PUSH(process->command) = must_copy(words.data, length);
            length = min_size(length + 1, words.length);
            words = (struct slice){words.data + length, words.length - length};
        }
    }
    process->has_gaps |= builder->peaks.epoch != 0 || record->start.continues != 0 ||
                         (process->header.flags & RECORDING_ATTACHED) != 0;
    process->counters.of[COUNTER_LIVE_BYTES] = 0;
    process->counters.of[COUNTER_FOOTPRINT_BYTES] = 0;
    peak_tracker_forget_live(&builder->peaks);
    domains_forget_live(&builder->model->domains);
}

static void observe_buffer(struct builder *builder, const struct event *event, uint64_t slot)
{
    builder->seen.site = builder->sites.items[event->buffer.stack];
    builder->seen.type = builder->slots.items[slot].type;
    builder->seen.slot = (uint32_t)slot;
}

/* Makes a buffer live for its site and type, before the counters learn of it. */
static inline struct type *hold(struct builder *builder, const struct event *event, uint64_t slot,
                                enum route route)
{
    const struct recorded_buffer *buffer = &event->buffer;
    struct type *type = buffer->type != 0 ? builder->types.items[buffer->type]
                                          : types_add_size(&builder->model->types, buffer->size);
    *ARRAY_AT(builder->slots, slot) = (struct held){type, builder->peaks.peak, route};
    observe_buffer(builder, event, slot);
    peak_tracker_hold(&builder->peaks, &builder->seen.site->usage, buffer->size);
    peak_tracker_hold(&builder->peaks, &type->usage, buffer->size);

    const uint64_t *counters = builder->process->counters.of;
    if (counters[COUNTER_LIVE_BYTES] + buffer->size > counters[COUNTER_PEAK_LIVE_BYTES]) {
        peak_tracker_mark_peak(&builder->peaks);
        builder->process->peak_time = event->time;
    }
    return type;
}

static void count_typed(struct site *site, struct type *type, uint64_t size)
{
    if (type->kind != TARN_KIND_BYTES) {
        site->usage.of[FIGURE_TYPED_BYTES] += size;
        type->usage.of[FIGURE_TYPED_BYTES] += size;
    }
}

static void get(struct builder *builder, const struct event *event)
{
    enum route route = (enum route)event->record.get.route;
    uint64_t size = event->buffer.size;
    struct type *type = hold(builder, event, event->record.get.slot, route);
    usage_add_get(&type->usage, route, size);
    struct site *site = builder->seen.site;
    usage_add_get(&site->usage, route, size);
    count_typed(site, type, size);
    counters_add_get(&builder->process->counters, route, size);
    if ((event->record.get.flags & GET_PLANNED) != 0)
        counters_add_planned(&builder->process->counters, size);
    builder->model->route_bytes[route] += size;
    set_footprint(builder, event->record.get.fresh, 0);
}

static void reclaim(struct builder *builder, const struct event *event)
{
    const struct record *record = &event->record;
    const struct recorded_buffer *buffer = &event->buffer;
    uint64_t lifetime = excess(event->time, buffer->time);
    struct reclaims one = {1, buffer->size, lifetime, lifetime, (double)lifetime};
    builder->seen.freer = builder->sites.items[record->reclaim.stack];
    reclaims_merge(&builder->seen.freer->reclaims, &one);
    observe_buffer(builder, event, record->reclaim.slot);
    peak_tracker_drop(&builder->peaks, &builder->seen.site->usage, buffer->size);
    peak_tracker_drop(&builder->peaks, &builder->slots.items[record->reclaim.slot].type->usage,
                      buffer->size);
    domains_end_parent(&builder->model->domains, record->reclaim.slot);
    counters_add_reclaim(&builder->process->counters, buffer->size);
    set_footprint(builder, 0, record->reclaim.dropped);
}

static void retype(struct builder *builder, const struct event *event)
{
    struct held *held = &builder->slots.items[event->record.retype.slot];
    struct type *type = builder->types.items[event->buffer.type];
    uint64_t size = event->buffer.size;
    /* A buffer's first type stands. */
    if (held->type->kind != TARN_KIND_BYTES)
        return;
    peak_tracker_move(&builder->peaks, &held->type->usage, &type->usage, size, held->peak_before);
    if (held->route != ROUTE_COUNT) {
        usage_move_get(&held->type->usage, &type->usage, held->route, size);
        count_typed(builder->sites.items[event->buffer.stack], type, size);
    }
    held->type = type;
}

/* Few samples measure sharing. Since the last that did, each fault may have copied a page. */
static void note_sharing(struct builder *builder, uint64_t measured, uint64_t faults)
{
    struct process *process = builder->process;
    if (measured != 0) {
        builder->least_shared =
            builder->least_shared == 0 ? measured : min_size(builder->least_shared, measured);
        process->shared_bytes = builder->least_shared;
    } else {
        process->shared_bytes =
            excess(process->shared_bytes, min_size(faults, UINT32_MAX) * process->header.page_size);
    }
}

static void sample(struct builder *builder, const struct event *event)
{
    const struct record *record = &event->record;
    struct process *process = builder->process;
    uint64_t anonymous = record->sample.anonymous;
    uint64_t live = process->counters.of[COUNTER_LIVE_BYTES];
    uint64_t held = max_size(process->counters.of[COUNTER_FOOTPRINT_BYTES], live);
    uint64_t routed = min_size(held, anonymous);
    if (anonymous + record->sample.file_backed > process->resident.bytes)
        process->resident = (struct resident){anonymous + record->sample.file_backed,
                                              event->time,
                                              {min_size(live, routed), excess(routed, live),
                                               anonymous - routed, record->sample.file_backed},
                                              held <= anonymous};
    uint64_t faults = excess(record->sample.minor_faults, process->minor_faults) +
                      excess(record->sample.major_faults, process->major_faults);
    note_sharing(builder, min_size(record->sample.shared, anonymous - routed), faults);
    process->peak_resident = min_size(record->sample.peak_resident, EVENT_MAX_BYTES);
    process->minor_faults = record->sample.minor_faults;
    process->major_faults = record->sample.major_faults;
    builder->seen.unrouted_bytes = anonymous - routed;
    builder->seen.faults = faults;
}

static void release(struct builder *builder, const struct record *record)
{
    struct releases *releases = &builder->model->releases[record->release.cause];
    releases->count += record->release.bytes != 0;
    releases->bytes += record->release.bytes;
    builder->process->counters.of[COUNTER_RELEASED_BYTES] += record->release.bytes;
    set_footprint(builder, 0, record->release.bytes);
}

static const char *keep_name(struct builder *builder, const struct event *event)
{
    struct intern *strings = &builder->model->sites.strings;
    return intern_key(strings, intern_add(strings, event->names[0].data, event->names[0].length),
                      NULL);
}

static const struct type *type_of(const struct builder *builder, const struct event *event)
{
    return event->buffer.type != 0 ? builder->types.items[event->buffer.type] : NULL;
}

static const char *label_of(const struct builder *builder, const struct record *record)
{
    uint64_t id = record->kind == RECORD_GET ? record->get.label : record->live.label;
    return id != 0 ? builder->labels.items[id] : NULL;
}

static void note_holding(struct builder *builder, const struct event *event)
{
    struct holdings *holdings = &builder->process->holdings;
    enum record_kind kind = event->record.kind;
    if (kind == RECORD_DOMAIN)
        holdings_define(holdings, event, keep_name(builder, event));
    else if (kind == RECORD_GET || kind == RECORD_LIVE)
        holdings_add(holdings, event,
                     (struct holding){.site = builder->sites.items[event->buffer.stack],
                                      .type = type_of(builder, event),
                                      .label = label_of(builder, &event->record)});
    else
        holdings_take(holdings, event, kind == RECORD_RETYPE ? type_of(builder, event) : NULL);
}

static void take_of_other_domain(struct builder *builder, const struct event *event)
{
    struct domains *domains = &builder->model->domains;
    struct observation *seen = &builder->seen;
    enum record_kind kind = event->record.kind;
    seen->domain = domains->by_id.items[event->domain];
    /* It has no allocation, so `buffer` is left from an earlier record, even a rejected one. */
    if (kind == RECORD_LEVEL)
        return;
    seen->site = builder->sites.items[event->buffer.stack];
    seen->type = type_of(builder, event);
    seen->slot = (uint32_t)(kind == RECORD_LIVE  ? event->record.live.slot
                            : kind == RECORD_GET ? event->record.get.slot
                                                 : event->record.reclaim.slot);
    seen->label =
        kind == RECORD_GET || kind == RECORD_LIVE ? label_of(builder, &event->record) : NULL;
    domains_take(domains, event, seen->site, seen->label, seen->type);
}

const struct observation *builder_take(struct builder *builder, const struct event *event)
{
    const struct record *record = &event->record;
    struct counters *counters = &builder->process->counters;
    builder->process->last_time = event->time;
    if (builder->model->moments.all.count != 0)
        note_holding(builder, event);
    builder->seen.event = event;
    if (event->domain != 0) {
        take_of_other_domain(builder, event);
        return &builder->seen;
    }
    switch (record->kind) {
    case RECORD_START:
        start(builder, event);
        break;
    case RECORD_PLAN:
        read_plan(builder, record);
        break;
    case RECORD_LIVE:
        hold(builder, event, record->live.slot, ROUTE_COUNT);
        counters_set_level(counters, COUNTER_LIVE_BYTES,
                           counters->of[COUNTER_LIVE_BYTES] + record->live.size);
        break;
    case RECORD_STATE:
        counters_set_level(counters, COUNTER_FOOTPRINT_BYTES, record->state.footprint);
        builder->process->plan.matched = record->state.plan_stage >= PLAN_MATCHED;
        break;
    case RECORD_MODULE:
        *ARRAY_AT(builder->modules, record->module.id) =
            sites_add_module(&builder->model->sites, record);
        break;
    case RECORD_STACK:
        define_stack(builder, event);
        break;
    case RECORD_TYPE:
        *ARRAY_AT(builder->types, record->type.id) =
            types_add(&builder->model->types, &event->type);
        break;
    case RECORD_SOURCE:
        *ARRAY_AT(builder->sources, record->source.id) =
            sites_add_source(&builder->model->sites, event);
        break;
    case RECORD_ADAPTER:
        note_adapter(builder->process, event);
        break;
    case RECORD_OBJECT:
        objects_define(&builder->model->objects, event);
        break;
    case RECORD_POOL_TYPE:
        objects_define_type(&builder->model->objects, event);
        break;
    case RECORD_DOMAIN:
        domains_define(&builder->model->domains, event);
        break;
    case RECORD_REFUSAL:
        builder->process->refusal = (struct refusal){
            builder->process->refusal.count + 1, min_size(record->refusal.size, SIZE_CEILING),
            event->time, counters->of[COUNTER_GETS], builder->sites.items[record->refusal.stack]};
        break;
    case RECORD_LABEL:
        *ARRAY_AT(builder->labels, record->label.id) = keep_name(builder, event);
        break;
    case RECORD_USE:
        objects_use(&builder->model->objects, record, builder->sites.items[record->use.stack]);
        break;
    case RECORD_SAMPLE:
        sample(builder, event);
        break;
    case RECORD_RETYPE:
        retype(builder, event);
        observe_buffer(builder, event, record->retype.slot);
        break;
    case RECORD_GET:
        get(builder, event);
        break;
    case RECORD_RECLAIM:
        reclaim(builder, event);
        break;
    case RECORD_RELEASE:
        release(builder, record);
        break;
    case RECORD_WARM:
        set_footprint(builder, record->warm.fresh, 0);
        builder->process->plan.matched = true;
        break;
    default:
        break;
    }
    return &builder->seen;
}

/* Files come in order of exec, so a program that replaced another follows it directly. */
static void note_exec(struct process *before, const struct process *process)
{
    size_t stem = excess(strlen(before->file), strlen(RECORDING_SUFFIX));
    const char *slash = strrchr(before->file, '/');
    const char *dash = strrchr(slash != NULL ? slash : before->file, '-');
    if (dash != NULL)
        stem = (size_t)(dash - before->file);
    if (before->ending == ENDING_UNKNOWN && before->header.pid == process->header.pid &&
        before->container == process->container &&
        (process->header.flags & RECORDING_FORKED) == 0 &&
        strncmp(before->file, process->file, stem) == 0)
        before->ending = ENDING_EXEC;
}

struct builder *builder_open(struct model *model, const struct event_source *source)
{
    struct process *process = ARRAY_PUSH(model->processes);
    process->file = must_format("%s", source->name);
    process->header = source->header;
    process->container = model->last_container;
    process->ending = process->header.flags & RECORDING_EXITED ? ENDING_EXIT : ENDING_UNKNOWN;
    process->limit = TARN_NO_LIMIT;
    holdings_open(&process->holdings, &model->moments, &source->header);
    if (model->processes.count > 1)
        note_exec(process - 1, process);

    struct builder *builder = must_alloc(1, sizeof *builder);
    builder->model = model;
    builder->process = process;
    builder->seen =
        (struct observation){.process = process, .process_number = model->processes.count - 1};
    /* Id 0 stands for no module and for no stack. */
    ARRAY_EXTEND(builder->modules, 1);
    *ARRAY_PUSH(builder->sites) = sites_add(&model->sites, (uint32_t[1]){0}, 0);
    return builder;
}

void builder_close(struct builder *builder, const struct event_source *source)
{
    struct process *process = builder->process;
    process->events = source->events;
    peak_tracker_close(&builder->peaks);
    domains_close_process(&builder->model->domains);
    holdings_close(&process->holdings);
    if (process->plan.exists)
        note_staleness(process, builder->plan);
    if (source->damage != NULL)
        process->damage = must_format("%s", source->damage);
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        builder->model->counters.of[counter] += process->counters.of[counter];
    free(builder->plan);
    free(builder->modules.items);
    free(builder->sites.items);
    free(builder->types.items);
    free(builder->sources.items);
    free(builder->labels.items);
    free(builder->slots.items);
    free(builder);
}
