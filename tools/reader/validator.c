#include "reader/validator.h"

#include "router/counters.h"

#define MAX_TIME (UINT64_C(1) << 62)

/* ---- Allocations ---- */

static bool are_pages(const struct validator *validator, uint64_t page, uint64_t pages)
{
    uint64_t most = EVENT_MAX_BYTES >> __builtin_ctzl(validator->page_size);
    return page <= most && pages <= most;
}

static bool is_alignment(uint64_t alignment)
{
    return alignment == 0 || (is_power_of_two(alignment) && alignment <= EVENT_MAX_BYTES);
}

/* A snapshot may list an allocation before its parent. */
static bool use_parent(struct validator *validator, uint64_t parent)
{
    struct slot *slot = slots_renumber(&validator->slots, &parent);
    validator->event.buffer.parent = (uint32_t)parent + 1;
    if (slots_is_live(&validator->slots, slot))
        return true;
    if (validator->in_snapshot)
        slots_await(&validator->slots, slot);
    return validator->in_snapshot;
}

static bool use_domain(struct validator *validator, uint64_t slot, uint64_t domain, uint64_t weight,
                       uint64_t parent)
{
    struct event *event = &validator->event;
    if (!IS_KNOWN(validator->ids.domains, domain) || event->buffer.size > EVENT_MAX_BYTES)
        return false;
    event->domain = event->buffer.domain = (uint32_t)domain;
    if (weight != 0)
        event->buffer.weight = weight;
    return parent == 0 || (parent - 1 != slot && use_parent(validator, parent - 1));
}

static inline bool describe_buffer(struct validator *validator, uint64_t *type, uint64_t size,
                                   uint64_t stack, uint64_t time)
{
    if (!IS_KNOWN(validator->ids.stacks, stack) || !definitions_use_type(&validator->ids, type))
        return false;
    validator->event.buffer = (struct recorded_buffer){.size = size,
                                                       .weight = size,
                                                       .time = time,
                                                       .stack = (uint32_t)stack,
                                                       .type = (uint32_t)*type};
    return true;
}

static inline bool occupy_slot(struct validator *validator, uint64_t *slot)
{
    struct slots *slots = &validator->slots;
    return slots_occupy(slots, slots_renumber(slots, slot), &validator->event.buffer);
}

/* ---- Snapshots ---- */

static enum outcome check_start(struct validator *validator, struct event *event, bool follows_on)
{
    if (event->record.start.time > MAX_TIME)
        return REJECT;
    event->time = event->record.start.time;
    validator->in_snapshot = true;
    validator->snapshot_repeats = follows_on && event->record.start.continues != 0;
    if (validator->snapshot_repeats)
        return SKIP;
    slots_forget_live(&validator->slots);
    return ACCEPT;
}

static bool is_sound_snapshot(struct validator *validator, struct record *record)
{
    switch (record->kind) {
    case RECORD_LIVE:
        return record->live.route < ROUTE_COUNT &&
               IS_KNOWN(validator->ids.labels, record->live.label) &&
               record->live.time <= MAX_TIME &&
               are_pages(validator, record->live.page, record->live.pages) &&
               is_alignment(record->live.alignment) &&
               describe_buffer(validator, &record->live.type, record->live.size, record->live.stack,
                               record->live.time) &&
               (record->live.domain == 0 ||
                use_domain(validator, record->live.slot, record->live.domain, record->live.weight,
                           record->live.parent)) &&
               occupy_slot(validator, &record->live.slot);
    case RECORD_IDLE:
        return record->idle.size <= EVENT_MAX_BYTES && is_alignment(record->idle.alignment) &&
               are_pages(validator, record->idle.page, record->idle.pages) &&
               definitions_use_type(&validator->ids, &record->idle.type);
    case RECORD_HELD:
        return are_pages(validator, record->held.page, record->held.pages);
    case RECORD_STATE:
        return record->state.footprint <= EVENT_MAX_BYTES &&
               record->state.capacity <= EVENT_MAX_BYTES;
    default:
        return true;
    }
}

/* ---- Events ---- */

static bool is_sound_get(struct validator *validator, struct record *record, uint64_t time)
{
    if (record->get.route >= ROUTE_COUNT || !IS_KNOWN(validator->ids.labels, record->get.label) ||
        record->get.fresh > EVENT_MAX_BYTES || !are_pages(validator, record->get.page, 0) ||
        !is_alignment(record->get.alignment))
        return false;
    if (record->get.from != 0)
        record->get.from = *slots_number_of(&validator->slots, record->get.from - 1);
    /* To the router, a buffer that realloc made of a small block is a new one. */
    if (record->get.from != 0 && record->get.domain == 0 &&
        validator->slots.all.items[record->get.from - 1].buffer.domain != 0)
        record->get.from = 0;
    return describe_buffer(validator, &record->get.type, record->get.size, record->get.stack,
                           time) &&
           (record->get.domain == 0 || use_domain(validator, record->get.slot, record->get.domain,
                                                  record->get.weight, record->get.parent)) &&
           occupy_slot(validator, &record->get.slot);
}

static bool is_sound_reclaim(struct validator *validator, struct record *record)
{
    struct slot *slot = slots_renumber(&validator->slots, &record->reclaim.slot);
    if (!slots_is_live(&validator->slots, slot) ||
        !IS_KNOWN(validator->ids.stacks, record->reclaim.stack) ||
        record->reclaim.dropped > EVENT_MAX_BYTES)
        return false;
    slots_vacate(&validator->slots, slot);
    validator->event.buffer = slot->buffer;
    validator->event.domain = slot->buffer.domain;
    return true;
}

static enum outcome check_retype(struct validator *validator, struct record *record)
{
    struct slot *slot = slots_renumber(&validator->slots, &record->retype.slot);
    if (!slots_is_live(&validator->slots, slot) ||
        !definitions_use_type(&validator->ids, &record->retype.type))
        return REJECT;
    if (record->retype.type == 0)
        return SKIP;
    slot->buffer.type = (uint32_t)record->retype.type;
    validator->event.buffer = slot->buffer;
    validator->event.domain = slot->buffer.domain;
    return ACCEPT;
}

static enum outcome check_mark(struct record *record)
{
    record->tail_size = min_size(record->tail_size, MARK_MAX_LABEL);
    bool known = record->mark.edge <= MARK_NEXT && record->mark.origin <= MARK_BY_PART;
    return known ? ACCEPT : SKIP;
}

static enum outcome check_use(const struct validator *validator, const struct record *record)
{
    if (record->use.object == 0 || !IS_KNOWN(validator->ids.objects, record->use.object) ||
        !IS_KNOWN(validator->ids.pool_types, record->use.type) ||
        !IS_KNOWN(validator->ids.stacks, record->use.stack))
        return REJECT;
    if ((record->use.size | record->use.demand | record->use.capacity | record->use.lent |
         record->use.growths | record->use.spills | record->use.spilled) >= EVENT_MAX_BYTES)
        return REJECT;
    bool known =
        validator->ids.objects[record->use.object] == DEFINED && record->use.action < ACTION_COUNT;
    return known ? ACCEPT : SKIP;
}

static enum outcome if_sound(bool sound)
{
    return sound ? ACCEPT : REJECT;
}

static enum outcome check_event(struct validator *validator, struct event *event)
{
    struct record *record = &event->record;
    uint64_t delay = record->fields[0];
    if (delay > MAX_TIME - event->time || validator->slots.awaited_parents != 0)
        return REJECT;
    event->time += delay;
    validator->in_snapshot = false;
    switch (record->kind) {
    case RECORD_GET:
        return if_sound(is_sound_get(validator, record, event->time));
    case RECORD_RECLAIM:
        return if_sound(is_sound_reclaim(validator, record));
    case RECORD_RELEASE:
        record->release.cause = min_size(record->release.cause, RELEASE_OTHER);
        return if_sound(record->release.bytes <= EVENT_MAX_BYTES &&
                        IS_KNOWN(validator->ids.stacks, record->release.stack));
    case RECORD_MARK:
        return check_mark(record);
    case RECORD_USE:
        return check_use(validator, record);
    case RECORD_RETYPE:
        return check_retype(validator, record);
    case RECORD_SAMPLE:
        return if_sound(record->sample.anonymous <= EVENT_MAX_BYTES &&
                        record->sample.file_backed <= EVENT_MAX_BYTES);
    case RECORD_REFUSAL:
        event->domain = (uint32_t)record->refusal.domain;
        event->buffer = (struct recorded_buffer){.stack = (uint32_t)record->refusal.stack};
        return if_sound(IS_KNOWN(validator->ids.stacks, record->refusal.stack) &&
                        IS_KNOWN(validator->ids.domains, record->refusal.domain));
    case RECORD_LEVEL:
        event->domain = (uint32_t)record->level.domain;
        return if_sound(record->level.domain != 0 &&
                        IS_KNOWN(validator->ids.domains, record->level.domain) &&
                        (record->level.used | record->level.idle) < EVENT_MAX_BYTES);
    case RECORD_WARM:
        return if_sound(record->warm.fresh <= EVENT_MAX_BYTES);
    default:
        return SKIP;
    }
}

enum outcome validator_take(struct validator *validator, bool follows_on)
{
    struct event *event = &validator->event;
    struct record *record = &event->record;
    event->domain = 0;
    switch (record->kind) {
    case RECORD_START:
        return check_start(validator, event, follows_on);
    case RECORD_PLAN:
    case RECORD_LIVE:
    case RECORD_IDLE:
    case RECORD_HELD:
    case RECORD_PLAN_CURSOR:
    case RECORD_STATE:
        if (validator->in_snapshot && validator->snapshot_repeats)
            return SKIP;
        return if_sound(validator->in_snapshot && is_sound_snapshot(validator, record));
    case RECORD_THREAD:
        event->thread = record->thread.id;
        return SKIP;
    case RECORD_GET:
    case RECORD_RECLAIM:
    case RECORD_RELEASE:
    case RECORD_WARM:
    case RECORD_MARK:
    case RECORD_RETYPE:
    case RECORD_SAMPLE:
    case RECORD_USE:
        break;
    default:
        if (record->kind < RECORD_FIRST_LATER_EVENT)
            return definitions_take(&validator->ids, event);
    }
    return check_event(validator, event);
}

void validator_free(struct validator *validator)
{
    slots_free(&validator->slots);
}
