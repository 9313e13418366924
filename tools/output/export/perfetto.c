/* Perfetto's own trace format: counters of the account, and for each process, counters of its
 * levels and slices for its allocations and cycles. */
#include <stdlib.h>

#include "base/arith.h"
#include "output/export/protobuf.h"
#include "output/writers.h"
#include "passes/rows.h"
#include "passes/second_pass.h"
#include "passes/timeline/lifetimes.h"
#include "util/files.h"

/* The numbers of the fields. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_COMMAND = 2,
    PROCESS_NAME = 6,
    COUNTER_UNIT = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_COUNTER_VALUE = 30,
    ARGUMENT_NUMBER = 3,
    ARGUMENT_NAME = 10,
    ARGUMENT_TEXT_ID = 17,
    INTERNED_EVENT_NAME = 2,
    INTERNED_ARGUMENT_TEXT = 29,
    INTERNED_ID = 1,
    INTERNED_TEXT = 2
};

enum event_type {
    SLICE_BEGIN = 1,
    SLICE_END = 2,
    INSTANT = 3,
    COUNTER = 4
};

#define UNIT_BYTES 3
#define FLAG_STATE_CLEARED 1
#define FLAG_NEEDS_STATE 2

enum level {
    LEVEL_LIVE,
    LEVEL_FOOTPRINT,
    LEVEL_RESIDENT,
    LEVEL_COUNT
};

/* A track is described when it is first used. Until then its uuid is 0. */
struct counter_track {
    uint64_t uuid;
    uint64_t value;
};

struct tracks {
    uint64_t process;
    uint64_t releases;
    struct counter_track levels[LEVEL_COUNT];
    ARRAY(struct counter_track) domains; /* by their ids */
    ARRAY(uint64_t) slots;               /* Perfetto draws tracks of the same name as one */
    ARRAY(uint64_t) other_slots;
    struct intern other_keys; /* a domain and a slot */
};

struct trace {
    const struct model *model;
    const struct process *process; /* NULL for the account, whose times are the clock's own */
    FILE *out;
    struct message packet;
    size_t begun[2]; /* the packet and its content */
    struct lifetimes lifetimes;
    uint64_t last_uuid;
    struct tracks tracks;
    size_t sites_interned;
    size_t types_interned;
};

static struct message *begin_packet(struct trace *trace, unsigned content)
{
    struct message *packet = &trace->packet;
    bool is_first = packet->bytes.items == NULL;
    trace->begun[0] = message_begin(packet, TRACE_PACKET);
    message_number(packet, PACKET_SEQUENCE, 1);
    message_number(packet, PACKET_FLAGS, is_first ? FLAG_STATE_CLEARED : FLAG_NEEDS_STATE);
    trace->begun[1] = message_begin(packet, content);
    return packet;
}

static void end_packet(struct trace *trace, const uint64_t *time)
{
    struct message *packet = &trace->packet;
    message_end(packet, trace->begun[1]);
    uint64_t time_zero = trace->process != NULL ? trace->process->header.monotonic_clock : 0;
    if (time != NULL)
        message_number(packet, PACKET_TIME, time_zero + *time);
    message_end(packet, trace->begun[0]);
    fwrite_unlocked(packet->bytes.items, 1, packet->bytes.count, trace->out);
    packet->bytes.count = 0;
}

static struct message *begin_event(struct trace *trace, uint64_t track, enum event_type type)
{
    struct message *event = begin_packet(trace, PACKET_EVENT);
    message_number(event, EVENT_TRACK, track);
    message_number(event, EVENT_TYPE, type);
    return event;
}

static void add_argument(struct message *event, const char *name, unsigned field, uint64_t value)
{
    size_t begun = message_begin(event, EVENT_ARGUMENT);
    message_text(event, ARGUMENT_NAME, name);
    message_number(event, field, value);
    message_end(event, begun);
}

/* ---- Tracks and names ---- */

static uint64_t process_track(struct trace *trace)
{
    const struct process *process = trace->process;
    if (trace->tracks.process != 0)
        return trace->tracks.process;
    struct message *track = begin_packet(trace, PACKET_TRACK);
    message_number(track, TRACK_UUID, trace->tracks.process = ++trace->last_uuid);
    size_t begun = message_begin(track, TRACK_PROCESS);
    message_number(track, PROCESS_PID, min_size(process->header.pid, INT32_MAX));
    for (size_t word = 0; word < process->command.count; word++)
        message_text(track, PROCESS_COMMAND, process->command.items[word]);
    if (process->command.count != 0)
        message_text(track, PROCESS_NAME, path_name(process->command.items[0]));
    message_end(track, begun);
    end_packet(trace, NULL);
    return trace->tracks.process;
}

/* The name is needed only the first time. */
static uint64_t named_track(struct trace *trace, uint64_t *uuid, const char *name, bool is_counter)
{
    if (*uuid != 0)
        return *uuid;
    uint64_t parent = trace->process != NULL ? process_track(trace) : 0;
    struct message *track = begin_packet(trace, PACKET_TRACK);
    message_number(track, TRACK_UUID, *uuid = ++trace->last_uuid);
    if (parent != 0)
        message_number(track, TRACK_PARENT, parent);
    message_text(track, TRACK_NAME, name);
    if (is_counter) {
        size_t begun = message_begin(track, TRACK_COUNTER);
        message_number(track, COUNTER_UNIT, UNIT_BYTES);
        message_end(track, begun);
    }
    end_packet(trace, NULL);
    return *uuid;
}

static void intern_text(struct trace *trace, unsigned table, uint64_t id, const char *text)
{
    struct message *interned = begin_packet(trace, PACKET_INTERNED);
    size_t begun = message_begin(interned, table);
    message_number(interned, INTERNED_ID, id);
    message_text(interned, INTERNED_TEXT, text);
    message_end(interned, begun);
    end_packet(trace, NULL);
}

/* Of the arguments' texts, the routes have the first ids. */
static uint64_t site_text_id(size_t site)
{
    return 1 + ROUTE_COUNT + site;
}

static void intern_names(struct trace *trace, const struct lifetime *lifetime)
{
    for (; lifetime->is_routed && trace->types_interned <= lifetime->type; trace->types_interned++)
        intern_text(trace, INTERNED_EVENT_NAME, 1 + trace->types_interned,
                    trace->model->types.all.items[trace->types_interned]->name);
    for (; trace->sites_interned <= lifetime->site; trace->sites_interned++) {
        char *name = site_label(named_site(trace->model, trace->sites_interned));
        intern_text(trace, INTERNED_ARGUMENT_TEXT, site_text_id(trace->sites_interned), name);
        free(name);
    }
}

/* ---- Events ---- */

static void begin_buffer(struct trace *trace, uint64_t track, const struct lifetime *lifetime)
{
    struct message *event = begin_event(trace, track, SLICE_BEGIN);
    message_number(event, EVENT_NAME_ID, 1 + (uint64_t)lifetime->type);
    add_argument(event, "size", ARGUMENT_NUMBER, lifetime->size);
    add_argument(event, "route", ARGUMENT_TEXT_ID, 1 + (uint64_t)lifetime->route);
}

/* It has no argument "size", so that a sum of those stays one over the routed buffers. */
static void begin_other(struct trace *trace, uint64_t track, const struct lifetime *lifetime,
                        const struct origin *origin)
{
    const char *name = lifetime->type != LIFETIME_UNTYPED
                           ? trace->model->types.all.items[lifetime->type]->name
                           : DOMAIN_KIND_NAMES[origin->domain->kind];
    struct message *event = begin_event(trace, track, SLICE_BEGIN);
    message_text(event, EVENT_NAME, origin->label != NULL ? origin->label : name);
    add_argument(event, "bytes", ARGUMENT_NUMBER, lifetime->size);
    add_argument(event, "weight", ARGUMENT_NUMBER, origin->weight);
    add_argument(event, "nested", ARGUMENT_NUMBER, origin->is_nested);
}

static uint64_t slot_track(struct trace *trace, const struct origin *origin, size_t slot)
{
    struct tracks *tracks = &trace->tracks;
    if (origin == NULL)
        return named_track(trace, ARRAY_AT(tracks->slots, slot), "buffers", false);
    uintptr_t key[] = {(uintptr_t)origin->domain, slot};
    size_t number = intern_add(&tracks->other_keys, key, sizeof key);
    uint64_t *uuid = ARRAY_AT(tracks->other_slots, number);
    char *title = *uuid == 0 ? domain_title(origin->domain) : NULL;
    uint64_t track = named_track(trace, uuid, title, false);
    free(title);
    return track;
}

/* A slice is written once it ends, since its type may come late. Perfetto sorts by time. */
static void write_allocation(void *context, const struct lifetime *lifetime, size_t slot)
{
    struct trace *trace = context;
    const struct origin *origin =
        lifetime->is_routed ? NULL : &trace->lifetimes.origins.items[slot];
    uint64_t track = slot_track(trace, origin, slot);
    intern_names(trace, lifetime);
    if (origin == NULL)
        begin_buffer(trace, track, lifetime);
    else
        begin_other(trace, track, lifetime, origin);
    add_argument(&trace->packet, "site", ARGUMENT_TEXT_ID, site_text_id(lifetime->site));
    end_packet(trace, &lifetime->start);
    begin_event(trace, track, SLICE_END);
    end_packet(trace, &lifetime->end);
}

static void write_counter(struct trace *trace, struct counter_track *counter, const char *name,
                          uint64_t bytes, uint64_t time)
{
    if (bytes == counter->value)
        return;
    counter->value = bytes;
    uint64_t track = named_track(trace, &counter->uuid, name, true);
    message_number(begin_event(trace, track, COUNTER), EVENT_COUNTER_VALUE, bytes);
    end_packet(trace, &time);
}

static void write_level(struct trace *trace, enum level level, uint64_t bytes)
{
    static const char *const NAMES[LEVEL_COUNT] = {"live", "footprint", "resident"};
    write_counter(trace, &trace->tracks.levels[level], NAMES[level], bytes, trace->lifetimes.time);
}

static void write_domain_level(struct trace *trace, const struct observation *seen)
{
    struct counter_track *counter = ARRAY_AT(trace->tracks.domains, seen->event->domain);
    char *title = counter->uuid == 0 ? domain_title(seen->domain) : NULL;
    char *name = title != NULL ? must_format("live in %s", title) : NULL;
    write_counter(trace, counter, name, seen->domain->figures.usage.live.bytes,
                  trace->lifetimes.time);
    free(name);
    free(title);
}

static void write_account(struct trace *trace, const struct account *account)
{
    static const char *const SUMS[] = {"unexplained", "total", "limit"};
    for (size_t line = 0; line < OWNER_KIND_COUNT + COUNT_OF(SUMS); line++) {
        bool is_kind = line < OWNER_KIND_COUNT;
        char *name = must_format("account: %s",
                                 is_kind ? OWNER_KIND_KEYS[line] : SUMS[line - OWNER_KIND_COUNT]);
        struct counter_track counter = {0};
        for (size_t index = 0; index < account->points.count; index++) {
            const struct account_point *point = &account->points.items[index];
            uint64_t sums[] = {point->unexplained, point->total, point->reading->container.limit};
            write_counter(trace, &counter, name,
                          is_kind ? point->kinds[line] : sums[line - OWNER_KIND_COUNT],
                          point->reading->time);
        }
        free(name);
    }
}

static void write_release(struct trace *trace, const struct record *record)
{
    uint64_t track = named_track(trace, &trace->tracks.releases, "releases", false);
    struct message *event = begin_event(trace, track, INSTANT);
    message_text(event, EVENT_NAME, RELEASE_CAUSE_NAMES[record->release.cause]);
    add_argument(event, "size", ARGUMENT_NUMBER, record->release.bytes);
    end_packet(trace, &trace->lifetimes.time);
}

/* Each thread's cycles have a track, since those of two threads may overlap. */
static void write_cycles(struct trace *trace, const struct cycles *cycles)
{
    struct intern threads = {0};
    uint64_t *tracks = must_alloc(cycles->listed.count, sizeof *tracks);
    for (size_t index = 0; index < cycles->listed.count; index++) {
        const struct cycle *cycle = &cycles->listed.items[index];
        uint32_t thread = intern_add(&threads, &cycle->thread, sizeof cycle->thread);
        uint64_t track = named_track(trace, &tracks[thread], "cycles", false);
        uint64_t end = cycle->start + cycle->stats.of[STAT_DURATION];
        struct message *event = begin_event(trace, track, SLICE_BEGIN);
        message_text(event, EVENT_NAME, cycle->label && *cycle->label ? cycle->label : "cycle");
        add_argument(event, "cycle", ARGUMENT_NUMBER, index + 1);
        end_packet(trace, &cycle->start);
        begin_event(trace, track, SLICE_END);
        end_packet(trace, &end);
    }
    free(tracks);
    intern_clear(&threads);
}

static void see(void *context, const struct observation *seen)
{
    struct trace *trace = context;
    trace->process = seen->process;
    lifetimes_see(&trace->lifetimes, seen);
    if (seen->event == NULL) {
        write_cycles(trace, &seen->process->cycles);
        free(trace->tracks.slots.items);
        free(trace->tracks.domains.items);
        free(trace->tracks.other_slots.items);
        intern_clear(&trace->tracks.other_keys);
        trace->tracks = (struct tracks){0};
        return;
    }
    const struct record *record = &seen->event->record;
    if (seen->event->domain != 0) {
        if (record->kind != RECORD_LEVEL && record->kind != RECORD_REFUSAL)
            write_domain_level(trace, seen);
        return;
    }
    /* A snapshot replaces what is live. A counter that is not at 0 has its name already. */
    for (size_t id = 0; record->kind == RECORD_START && id < trace->tracks.domains.count; id++)
        write_counter(trace, &trace->tracks.domains.items[id], "", 0, trace->lifetimes.time);
    write_level(trace, LEVEL_LIVE, seen->process->counters.of[COUNTER_LIVE_BYTES]);
    write_level(trace, LEVEL_FOOTPRINT, seen->process->counters.of[COUNTER_FOOTPRINT_BYTES]);
    if (record->kind == RECORD_SAMPLE)
        write_level(trace, LEVEL_RESIDENT, record->sample.anonymous + record->sample.file_backed);
    else if (record->kind == RECORD_RELEASE && record->release.bytes != 0)
        write_release(trace, record);
}

bool export_perfetto(struct model *model, FILE *out)
{
    struct trace trace = {.model = model, .out = out, .lifetimes = {write_allocation, &trace}};
    for (size_t route = 0; route < ROUTE_COUNT; route++)
        intern_text(&trace, INTERNED_ARGUMENT_TEXT, 1 + route, ROUTE_NAMES[route]);
    if (model->account.scope > ACCOUNT_SAMPLE)
        write_account(&trace, &model->account);
    bool done = second_pass_read(model, (struct observer){see, &trace, true});
    free(trace.packet.bytes.items);
    return done;
}
