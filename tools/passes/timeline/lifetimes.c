#include "passes/timeline/lifetimes.h"

#include <stdlib.h>

#include "base/arith.h"

static uint32_t type_number(const struct observation *seen)
{
    return seen->type != NULL ? (uint32_t)seen->type->number : LIFETIME_UNTYPED;
}

static const struct lifetime *begin(struct lifetimes *lifetimes, const struct observation *seen,
                                    size_t slot, uint64_t route, uint64_t page)
{
    const struct recorded_buffer *buffer = &seen->event->buffer;
    if (seen->event->domain != 0)
        *ARRAY_AT(lifetimes->origins, slot) =
            (struct origin){seen->domain, seen->label, buffer->weight, buffer->parent != 0};
    *ARRAY_AT(lifetimes->slots, slot) = (struct lifetime){
        .start = lifetimes->time,
        .size = buffer->size,
        .offset = page * seen->process->header.page_size,
        .site = (uint32_t)seen->site->number,
        .type = type_number(seen),
        .route = (uint8_t)route,
        .is_live = true,
        .is_routed = seen->event->domain == 0,
    };
    lifetimes->live_count++;
    return &lifetimes->slots.items[slot];
}

static void end(struct lifetimes *lifetimes, size_t slot, enum lifetime_end how)
{
    struct lifetime *lifetime = &lifetimes->slots.items[slot];
    lifetime->end = lifetimes->time;
    lifetime->how_ended = (uint8_t)how;
    lifetime->is_live = false;
    lifetimes->live_count--;
    lifetimes->ended(lifetimes->context, lifetime, slot);
}

static void cut_off(struct lifetimes *lifetimes)
{
    for (size_t slot = 0; lifetimes->live_count != 0; slot++)
        if (lifetimes->slots.items[slot].is_live)
            end(lifetimes, slot, LIFETIME_CUT_OFF);
}

const struct lifetime *lifetimes_see(struct lifetimes *lifetimes, const struct observation *seen)
{
    if (seen->event == NULL) {
        cut_off(lifetimes);
        free(lifetimes->slots.items);
        free(lifetimes->origins.items);
        *lifetimes = (struct lifetimes){.ended = lifetimes->ended, .context = lifetimes->context};
        return NULL;
    }
    const struct record *record = &seen->event->record;
    if (record->kind == RECORD_START)
        cut_off(lifetimes);
    lifetimes->time = max_size(lifetimes->time, seen->event->time);
    switch (record->kind) {
    case RECORD_GET:
        return begin(lifetimes, seen, record->get.slot, record->get.route, record->get.page);
    case RECORD_LIVE:
        return begin(lifetimes, seen, record->live.slot, record->live.route, record->live.page);
    case RECORD_RETYPE:
        lifetimes->slots.items[record->retype.slot].type = type_number(seen);
        return NULL;
    case RECORD_RECLAIM:
        end(lifetimes, record->reclaim.slot, LIFETIME_RECLAIMED);
        return NULL;
    default:
        return NULL;
    }
}
