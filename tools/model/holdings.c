#include "model/holdings.h"

#include <stdlib.h>
#include <string.h>

#include "model/devices.h"

#define LEAST_FREED (256 * KIB)
#define FREED_PLACES 1021

/* For moments and for holdings, which both begin with where they start. */
static int by_start(const void *a, const void *b)
{
    return larger_first(*(const uint64_t *)b, *(const uint64_t *)a);
}

struct moments moments_of(const struct readings *readings)
{
    struct moments moments = {0};
    for (size_t index = 0; index < readings->all.count; index++) {
        const struct reading *reading = &readings->all.items[index];
        *ARRAY_PUSH(moments.all) = (struct moment){reading->time, reading->end_time};
        for (size_t place = 0; place < reading->processes.count; place++) {
            const struct process_reading *process = &reading->processes.items[place];
            if (process->is_forked)
                *ARRAY_PUSH(moments.all) =
                    (struct moment){process->started, process->started + START_PRECISION};
        }
    }
    ARRAY_SORT(moments.all, by_start);
    size_t count = 0;
    for (size_t index = 0; index < moments.all.count; index++) {
        struct moment *all = moments.all.items;
        if (count != 0 && all[index].start <= all[count - 1].end)
            all[count - 1].end = max_size(all[count - 1].end, all[index].end);
        else
            all[count++] = all[index];
    }
    moments.all.count = count;
    return moments;
}

static bool spans_a_moment(const struct moments *moments, uint64_t since, uint64_t until)
{
    size_t low = 0;
    for (size_t high = moments->all.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (moments->all.items[middle].end < since)
            low = middle + 1;
        else
            high = middle;
    }
    return low < moments->all.count && moments->all.items[low].start < until;
}

void holdings_open(struct holdings *holdings, const struct moments *moments,
                   const struct recording_header *header)
{
    holdings->moments = moments;
    holdings->time_zero = header->monotonic_clock;
    holdings->has_only_buffers = (header->flags & RECORDING_ONLY_BUFFERS) != 0;
    holdings->is_observed = (header->flags & RECORDING_OBSERVED) != 0;
    holdings->is_attached = (header->flags & RECORDING_ATTACHED) != 0;
    ARRAY_EXTEND(holdings->domains, 1);
    holdings->page_size = header->page_size;
}

void holdings_define(struct holdings *holdings, const struct event *event, const char *name)
{
    struct source source = {(enum domain_kind)event->record.domain.kind, name};
    ARRAY_AT(holdings->domains, event->record.domain.id)->source = source;
}

void holdings_add(struct holdings *holdings, const struct event *event, struct holding described)
{
    const struct record *record = &event->record;
    bool is_get = record->kind == RECORD_GET;
    uint64_t address = is_get ? record->get.address : record->live.address;
    struct holdings_domain *domain = &holdings->domains.items[event->domain];
    if (is_get && event->domain == 0) {
        uint64_t offset = record->get.page * holdings->page_size;
        holdings->page_zero = address != 0 ? address - offset : holdings->page_zero;
        address = holdings->page_zero + offset;
    }
    described.address = min_size(address, SIZE_CEILING);
    described.size = event->buffer.size;
    described.weight = event->buffer.weight;
    described.source = domain->source;
    /* The tensors in a segment stand for it. */
    if (is_device_segments(domain->source.kind, domain->source.name))
        described.size = 0;
    described.made = holdings->time_zero + event->buffer.time;
    /* A process's first snapshot may come late, and has all that is live. */
    described.since = holdings->has_begun ? holdings->time_zero + event->time : described.made;
    /* What is left of a mapping is as old as anything in it. */
    if (is_get && domain->source.kind == DOMAIN_MAPPINGS && (record->get.flags & GET_IN_PLACE) != 0)
        described.made = 0;
    described.until = UINT64_MAX;
    domain->live += described.weight;
    uint64_t slot = is_get ? record->get.slot : record->live.slot;
    *ARRAY_AT(holdings->slots, slot) = described;
}

static void end(struct holdings *holdings, struct holding *holding, uint64_t time)
{
    if (holding->until != 0 && holding->size != 0 &&
        (time == UINT64_MAX || spans_a_moment(holdings->moments, holding->since, time))) {
        holding->until = time;
        *ARRAY_PUSH(holdings->all) = *holding;
    }
    holding->until = 0;
}

/* Idle pages are shown with their last user. A buffer of about the same place and size takes over,
 * which keeps this cheap, and covers nearly all of them. */
static void note_freed(struct holdings *holdings, size_t place, const struct holding *buffer,
                       uint64_t time)
{
    struct holding *last = ARRAY_AT(holdings->last_freed, place);
    if (last->size != 0 && spans_a_moment(holdings->moments, last->since, time)) {
        last->until = time;
        *ARRAY_PUSH(holdings->freed) = *last;
    }
    *last = *buffer;
    last->made = last->since = time;
}

static size_t place_of(const struct holding *buffer)
{
    return scramble(buffer->address / MIB * 64 + (uint64_t)__builtin_clzl(buffer->size)) %
           FREED_PLACES;
}

static void end_all(struct holdings *holdings, uint64_t time)
{
    for (size_t slot = 0; slot < holdings->slots.count; slot++)
        end(holdings, &holdings->slots.items[slot], time);
    holdings->slots.count = 0;
    for (size_t id = 0; id < holdings->domains.count; id++)
        holdings->domains.items[id].live = 0;
}

/* Of one domain's levels between two moments, only the last matters. */
static void add_level(struct holdings *holdings, const struct event *event, uint64_t time)
{
    const struct holdings_domain *domain = &holdings->domains.items[event->domain];
    struct allocator_level level = {
        time, domain->source, event->record.level.used, event->record.level.idle, domain->live, 0};
    if (holdings->is_observed && strcmp(domain->source.name, DOMAIN_NAME_GLIBC) == 0)
        level.observed = holdings->domains.items[0].live;
    level.recorded += level.observed;
    size_t place = holdings->levels.count;
    while (place != 0 && holdings->levels.items[place - 1].source.name != level.source.name)
        place--;
    if (place != 0 &&
        !spans_a_moment(holdings->moments, holdings->levels.items[place - 1].time, time))
        holdings->levels.items[place - 1] = level;
    else
        *ARRAY_PUSH(holdings->levels) = level;
}

void holdings_take(struct holdings *holdings, const struct event *event, const struct type *type)
{
    const struct record *record = &event->record;
    uint64_t time = holdings->time_zero + event->time;
    struct holding *buffer;
    switch (record->kind) {
    case RECORD_START:
        end_all(holdings, time);
        holdings->base = min_size(record->start.base, SIZE_CEILING);
        holdings->range = min_size(record->start.range, SIZE_CEILING);
        holdings->inherited = min_size(record->start.inherited, SIZE_CEILING);
        if (!holdings->has_begun && record->start.continues != 0)
            holdings->known_since = time;
        break;
    case RECORD_STATE:
        holdings->has_begun = true;
        break;
    case RECORD_RECLAIM:
        holdings->domains.items[event->domain].live -= event->buffer.weight;
        buffer = &holdings->slots.items[record->reclaim.slot];
        if (event->domain == 0 && buffer->size >= LEAST_FREED)
            note_freed(holdings, place_of(buffer), buffer, time);
        end(holdings, buffer, time);
        break;
    case RECORD_RETYPE:
        holdings->slots.items[record->retype.slot].type = type;
        break;
    case RECORD_LEVEL:
        add_level(holdings, event, time);
        break;
    default:
        break;
    }
}

void holdings_close(struct holdings *holdings)
{
    end_all(holdings, UINT64_MAX);
    for (size_t id = holdings->domains.count; !holdings->has_only_buffers && id-- != 0;)
        if (holdings->domains.items[id].source.kind == DOMAIN_SMALL_BLOCKS)
            holdings->small_source = holdings->domains.items[id].source.name;
    for (size_t place = 0; place < holdings->last_freed.count; place++)
        note_freed(holdings, place, &(struct holding){0}, UINT64_MAX);
    ARRAY_SORT(holdings->all, by_start);
    ARRAY_SORT(holdings->freed, by_start);
    free(holdings->last_freed.items);
    free(holdings->slots.items);
    free(holdings->domains.items);
}

void holdings_free(struct holdings *holdings)
{
    free(holdings->all.items);
    free(holdings->freed.items);
    free(holdings->levels.items);
}

const struct allocator_level *holdings_level(const struct holdings *holdings, struct source source,
                                             uint64_t time)
{
    for (size_t place = holdings->levels.count; place-- != 0;) {
        const struct allocator_level *level = &holdings->levels.items[place];
        if (level->source.name == source.name && level->time <= time)
            return level;
    }
    return NULL;
}
