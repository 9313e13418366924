#include "analysis/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/behaviour.h"
#include "router/router.h"

const char *const ENDING_NAMES[] = {
    [ENDING_UNKNOWN] = "unknown",
    [ENDING_EXIT] = "exit",
    [ENDING_EXEC] = "exec",
};

const char *const RELEASE_CAUSE_NAMES[RELEASE_OTHER + 1] = {
    [RELEASE_DECAY] = "decay", [RELEASE_TRIM] = "trim",   [RELEASE_PRESSURE] = "pressure",
    [RELEASE_FORK] = "fork",   [RELEASE_OTHER] = "other",
};

const char *const PART_KEYS[PART_COUNT] = {
    [PART_LIVE] = "live_bytes",
    [PART_IDLE] = "idle_bytes",
    [PART_UNROUTED] = "unrouted_bytes",
    [PART_FILES] = "file_bytes",
};

#define MAX_ADAPTERS 64

struct held {
    struct type *type;
    uint64_t peak_before;
    enum route route; /* ROUTE_COUNT if a snapshot gave it, so that no get was counted */
};

/* The reading of one process, and what its file's ids stand for. */
struct pass {
    struct analysis *analysis;
    struct process *process;
    struct ledger ledger;
    struct behaviour behaviour;
    struct cycle_tracker *tracker;
    struct plan *plan; /* without its steps, or NULL */
    ARRAY(uint32_t) modules;
    ARRAY(struct site *) sites;
    ARRAY(struct type *) types;
    ARRAY(uint32_t) sources;
    ARRAY(struct held) slots;
    uint64_t least_shared; /* 0 until a sample has measured it */
};

static void define_stack(struct pass *pass, const struct event *event)
{
    struct sites *sites = &pass->analysis->sites;
    uint32_t locations[STACK_MAX_FRAMES] = {0};
    size_t depth = 0;
    for (size_t index = 0; index < event->frame_count; index++) {
        struct recorded_frame frame = event->frames[index];
        if (frame.module != MODULE_OF_SOURCES)
            locations[depth++] =
                sites_add_address(sites, pass->modules.items[frame.module], frame.address);
        else if (frame.address != 0)
            locations[depth++] = pass->sources.items[frame.address];
    }
    struct site *site = sites_add(sites, locations, depth);
    site->truncated |= event->record.stack.truncated != 0;
    ARRAY_REACH(pass->sites, event->record.stack.id + 1);
    pass->sites.items[event->record.stack.id] = site;
}

static void note_adapter(struct process *process, const struct event *event)
{
    char *name = must_copy(event->names[0].data, event->names[0].length);
    size_t place = 0;
    while (place < process->adapters.count &&
           strcmp(process->adapters.items[place].name, name) != 0)
        place++;
    place = min_size(place, MAX_ADAPTERS - 1);
    ARRAY_REACH(process->adapters, place + 1);
    struct adapter *adapter = &process->adapters.items[place];
    free(adapter->name);
    free(adapter->note);
    *adapter = (struct adapter){name, must_copy(event->names[1].data, event->names[1].length),
                                event->record.adapter.active != 0};
}

static void read_plan(struct pass *pass, const struct record *record)
{
    if (pass->plan == NULL)
        pass->plan = must_alloc(1, sizeof *pass->plan);
    pass->process->plan.exists = record_plan(record, pass->plan);
}

static void judge_plan(struct process *process, const struct plan *plan)
{
    process->plan.reserve = plan->reserve;
    process->plan.expect = plan->expect;
    process->plan.staleness = staleness_of(plan, process->plan.matched, &process->counters);
    process->counters.of[COUNTER_STALE_PLANS] = process->plan.staleness != STALE_NOT;
}

static void set_footprint(struct pass *pass, uint64_t rise, uint64_t fall)
{
    struct counters *counters = &pass->process->counters;
    uint64_t footprint = excess(counters->of[COUNTER_FOOTPRINT_BYTES] + rise, fall);
    counters_set_level(counters, COUNTER_FOOTPRINT_BYTES, min_size(footprint, SIZE_CEILING));
}

/* Completes the step from its event. */
static void step(struct pass *pass, const struct event *event, struct step step)
{
    step.time = event->time;
    step.thread = (uint32_t)event->thread;
    if (step.kind != STEP_SAMPLE && step.kind != STEP_FORGET) {
        step.size = event->buffer.size;
        step.site = (uint32_t)pass->sites.items[event->buffer.stack]->number;
    }
    cycles_step(pass->tracker, &step);
}

static void start(struct pass *pass, const struct event *event)
{
    const struct record *record = &event->record;
    struct process *process = pass->process;
    if (pass->ledger.era == 0) {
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
    process->has_gaps |= pass->ledger.era != 0 || record->start.continues != 0;
    process->counters.of[COUNTER_LIVE_BYTES] = 0;
    process->counters.of[COUNTER_FOOTPRINT_BYTES] = 0;
    ledger_forget_live(&pass->ledger);
    domains_forget_live(&pass->analysis->domains);
    step(pass, event, (struct step){.kind = STEP_FORGET});
}

/* Makes a buffer live for its site and type, before the counters learn of it. */
static struct type *hold(struct pass *pass, const struct event *event, uint64_t slot,
                         enum route route)
{
    const struct recorded_buffer *buffer = &event->buffer;
    struct type *type = buffer->type != 0 ? pass->types.items[buffer->type]
                                          : types_add_size(&pass->analysis->types, buffer->size);
    *ARRAY_AT(pass->slots, slot) = (struct held){type, pass->ledger.peak, route};
    ledger_hold(&pass->ledger, &pass->sites.items[buffer->stack]->usage, buffer->size);
    ledger_hold(&pass->ledger, &type->usage, buffer->size);

    const uint64_t *counters = pass->process->counters.of;
    if (counters[COUNTER_LIVE_BYTES] + buffer->size > counters[COUNTER_PEAK_LIVE_BYTES]) {
        ledger_mark_peak(&pass->ledger);
        pass->process->peak_time = event->time;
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

static void get(struct pass *pass, const struct event *event)
{
    enum route route = (enum route)event->record.get.route;
    uint64_t size = event->buffer.size;
    struct type *type = hold(pass, event, event->record.get.slot, route);
    usage_add_get(&type->usage, route, size);
    struct site *site = pass->sites.items[event->buffer.stack];
    usage_add_get(&site->usage, route, size);
    count_typed(site, type, size);
    const uint64_t *of = pass->process->counters.of;
    behaviour_get(&pass->behaviour, site, event,
                  excess(of[COUNTER_FOOTPRINT_BYTES], of[COUNTER_LIVE_BYTES]));
    step(pass, event,
         (struct step){.kind = STEP_GET,
                       .route = (uint8_t)route,
                       .fresh = event->record.get.fresh,
                       .slot = (uint32_t)event->record.get.slot});
    counters_add_get(&pass->process->counters, route, size);
    if ((event->record.get.flags & GET_PLANNED) != 0)
        counters_add_planned(&pass->process->counters, size);
    pass->analysis->route_bytes[route] += size;
    set_footprint(pass, event->record.get.fresh, 0);
}

static void reclaim(struct pass *pass, const struct event *event)
{
    const struct record *record = &event->record;
    const struct recorded_buffer *buffer = &event->buffer;
    uint64_t lifetime = excess(event->time, buffer->time);
    struct reclaims one = {1, buffer->size, lifetime, lifetime, (double)lifetime};
    reclaims_merge(&pass->sites.items[record->reclaim.stack]->reclaims, &one);
    ledger_drop(&pass->ledger, &pass->sites.items[buffer->stack]->usage, buffer->size);
    ledger_drop(&pass->ledger, &pass->slots.items[record->reclaim.slot].type->usage, buffer->size);
    domains_end_parent(&pass->analysis->domains, record->reclaim.slot);
    behaviour_reclaim(&pass->behaviour, pass->sites.items[buffer->stack], event);
    step(pass, event,
         (struct step){.kind = record->reclaim.in_place != 0 ? STEP_RESIZE : STEP_RECLAIM,
                       .slot = (uint32_t)record->reclaim.slot});
    counters_add_reclaim(&pass->process->counters, buffer->size);
    set_footprint(pass, 0, record->reclaim.dropped);
}

static void retype(struct pass *pass, const struct event *event)
{
    struct held *held = &pass->slots.items[event->record.retype.slot];
    struct type *type = pass->types.items[event->buffer.type];
    uint64_t size = event->buffer.size;
    /* A buffer's first type stands. */
    if (held->type->kind != TARN_KIND_BYTES)
        return;
    ledger_move(&pass->ledger, &held->type->usage, &type->usage, size, held->peak_before);
    if (held->route != ROUTE_COUNT) {
        usage_move_get(&held->type->usage, &type->usage, held->route, size);
        count_typed(pass->sites.items[event->buffer.stack], type, size);
    }
    held->type = type;
}

/* Few samples measure sharing. Since the last that did, each fault may have copied a page. */
static void note_sharing(struct pass *pass, uint64_t measured, uint64_t faults)
{
    struct process *process = pass->process;
    if (measured != 0) {
        pass->least_shared =
            pass->least_shared == 0 ? measured : min_size(pass->least_shared, measured);
        process->shared_bytes = pass->least_shared;
    } else {
        process->shared_bytes =
            excess(process->shared_bytes, min_size(faults, UINT32_MAX) * process->header.page_size);
    }
}

static void sample(struct pass *pass, const struct event *event)
{
    const struct record *record = &event->record;
    struct process *process = pass->process;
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
    note_sharing(pass, min_size(record->sample.shared, anonymous - routed), faults);
    process->minor_faults = record->sample.minor_faults;
    process->major_faults = record->sample.major_faults;
    step(pass, event,
         (struct step){.kind = STEP_SAMPLE, .size = anonymous - routed, .fresh = faults});
}

static void release(struct pass *pass, const struct record *record)
{
    struct releases *releases = &pass->analysis->releases[record->release.cause];
    releases->count += record->release.bytes != 0;
    releases->bytes += record->release.bytes;
    pass->process->counters.of[COUNTER_RELEASED_BYTES] += record->release.bytes;
    set_footprint(pass, 0, record->release.bytes);
}

static void take(struct pass *pass, const struct event *event)
{
    const struct record *record = &event->record;
    struct counters *counters = &pass->process->counters;
    switch (record->kind) {
    case RECORD_START:
        start(pass, event);
        break;
    case RECORD_PLAN:
        read_plan(pass, record);
        break;
    case RECORD_LIVE:
        hold(pass, event, record->live.slot, ROUTE_COUNT);
        step(pass, event, (struct step){.kind = STEP_HOLD, .slot = (uint32_t)record->live.slot});
        counters_set_level(counters, COUNTER_LIVE_BYTES,
                           counters->of[COUNTER_LIVE_BYTES] + record->live.size);
        break;
    case RECORD_STATE:
        counters_set_level(counters, COUNTER_FOOTPRINT_BYTES, record->state.footprint);
        pass->process->plan.matched = record->state.plan_stage >= PLAN_MATCHED;
        break;
    case RECORD_MODULE:
        ARRAY_REACH(pass->modules, record->module.id + 1);
        pass->modules.items[record->module.id] = sites_add_module(&pass->analysis->sites, record);
        break;
    case RECORD_STACK:
        define_stack(pass, event);
        break;
    case RECORD_TYPE:
        ARRAY_REACH(pass->types, record->type.id + 1);
        pass->types.items[record->type.id] = types_add(&pass->analysis->types, &event->type);
        break;
    case RECORD_SOURCE:
        ARRAY_REACH(pass->sources, record->source.id + 1);
        pass->sources.items[record->source.id] = sites_add_source(&pass->analysis->sites, event);
        break;
    case RECORD_ADAPTER:
        note_adapter(pass->process, event);
        break;
    case RECORD_OBJECT:
        objects_define(&pass->analysis->objects, event);
        break;
    case RECORD_POOL_TYPE:
        objects_define_type(&pass->analysis->objects, event);
        break;
    case RECORD_DOMAIN:
        domains_define(&pass->analysis->domains, event);
        break;
    case RECORD_USE:
        objects_use(&pass->analysis->objects, record, pass->sites.items[record->use.stack]);
        break;
    case RECORD_MARK:
        cycles_mark(pass->tracker, event);
        break;
    case RECORD_SAMPLE:
        sample(pass, event);
        break;
    case RECORD_RETYPE:
        retype(pass, event);
        break;
    case RECORD_GET:
        get(pass, event);
        break;
    case RECORD_RECLAIM:
        reclaim(pass, event);
        break;
    case RECORD_RELEASE:
        release(pass, record);
        break;
    case RECORD_WARM:
        set_footprint(pass, record->warm.fresh, 0);
        pass->process->plan.matched = true;
        break;
    default:
        break;
    }
}

static void observe(const struct pass *pass, const struct event *event)
{
    const struct analysis *analysis = pass->analysis;
    struct observation seen = {event, pass->process, analysis->processes.count - 1,
                               NULL,  NULL,          NULL};
    enum record_kind kind = event != NULL ? event->record.kind : RECORD_START;
    if (kind == RECORD_LIVE || kind == RECORD_GET || kind == RECORD_RETYPE ||
        kind == RECORD_RECLAIM) {
        /* An event's slot follows its delay. */
        uint64_t slot = kind == RECORD_LIVE ? event->record.live.slot : event->record.get.slot;
        seen.site = pass->sites.items[event->buffer.stack];
        seen.type = pass->slots.items[slot].type;
    }
    if (kind == RECORD_RECLAIM)
        seen.caller = pass->sites.items[event->record.reclaim.stack];
    else if (kind == RECORD_RELEASE)
        seen.caller = pass->sites.items[event->record.release.stack];
    analysis->observer.see(analysis->observer.context, &seen);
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
        (process->header.flags & RECORDING_FORKED) == 0 &&
        strncmp(before->file, process->file, stem) == 0)
        before->ending = ENDING_EXEC;
}

void analysis_add(struct analysis *analysis, struct reader *reader)
{
    struct process *process = ARRAY_PUSH(analysis->processes);
    process->file = must_format("%s", reader_name(reader));
    process->header = *reader_header(reader);
    process->ending = process->header.flags & RECORDING_EXITED ? ENDING_EXIT : ENDING_UNKNOWN;
    process->limit = TARN_NO_LIMIT;
    if (analysis->processes.count > 1)
        note_exec(process - 1, process);

    /* Id 0 stands for no module and for no stack. */
    struct pass pass = {.analysis = analysis, .process = process};
    pass.tracker = cycles_open(&process->cycles, &analysis->sites);
    ARRAY_REACH(pass.modules, 1);
    *ARRAY_PUSH(pass.sites) = sites_add(&analysis->sites, (uint32_t[1]){0}, 0);
    for (const struct event *event; (event = reader_next_of_any_domain(reader)) != NULL;) {
        process->last_time = event->time;
        if (event->domain != 0) {
            domains_take(&analysis->domains, event, pass.sites.items[event->buffer.stack]);
            continue;
        }
        take(&pass, event);
        if (analysis->observer.see != NULL)
            observe(&pass, event);
    }
    process->events = reader_events(reader);
    ledger_close(&pass.ledger);
    domains_close_process(&analysis->domains);
    behaviour_close(&pass.behaviour);
    cycles_close(pass.tracker, process->first_time, process->last_time);

    if (process->plan.exists)
        judge_plan(process, pass.plan);
    if (reader_damage(reader) != NULL)
        process->damage = must_format("%s", reader_damage(reader));
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        analysis->counters.of[counter] += process->counters.of[counter];
    if (analysis->observer.see != NULL)
        observe(&pass, NULL);
    free(pass.plan);
    free(pass.modules.items);
    free(pass.sites.items);
    free(pass.types.items);
    free(pass.sources.items);
    free(pass.slots.items);
}

void analysis_free(struct analysis *analysis)
{
    for (size_t index = 0; index < analysis->processes.count; index++) {
        struct process *process = &analysis->processes.items[index];
        for (size_t word = 0; word < process->command.count; word++)
            free(process->command.items[word]);
        free(process->command.items);
        for (size_t place = 0; place < process->adapters.count; place++) {
            free(process->adapters.items[place].name);
            free(process->adapters.items[place].note);
        }
        free(process->adapters.items);
        cycles_free(&process->cycles);
        free(process->damage);
        free(process->file);
    }
    free(analysis->processes.items);
    sites_free(&analysis->sites);
    types_free(&analysis->types);
    objects_free(&analysis->objects);
    domains_free(&analysis->domains);
}
