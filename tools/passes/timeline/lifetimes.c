#include "passes/timeline/lifetimes.h"

#include <stdlib.h>

#include "base/arith.h"

const char *const LIFE_ROUTE_NAMES[ROUTE_COUNT] = {"pool hit", "workspace hit", "growth", "spill"};

static const struct life *begin(struct lives *lives, const struct observation *seen, size_t slot,
                                uint64_t route, uint64_t page)
{
    *ARRAY_AT(lives->slots, slot) = (struct life){
        .start = lives->time,
        .size = seen->event->buffer.size,
        .offset = page * seen->process->header.page_size,
        .site = (uint32_t)seen->site->number,
        .type = (uint32_t)seen->type->number,
        .route = (uint8_t)route,
        .is_live = true,
    };
    lives->live_count++;
    return &lives->slots.items[slot];
}

static void end(struct lives *lives, size_t slot, enum life_end how)
{
    struct life *life = &lives->slots.items[slot];
    life->end = lives->time;
    life->how_ended = (uint8_t)how;
    life->is_live = false;
    lives->live_count--;
    lives->ended(lives->context, life, slot);
}

static void cut_off(struct lives *lives)
{
    for (size_t slot = 0; lives->live_count != 0; slot++)
        if (lives->slots.items[slot].is_live)
            end(lives, slot, LIFE_CUT_OFF);
}

const struct life *lives_see(struct lives *lives, const struct observation *seen)
{
    if (seen->event == NULL) {
        cut_off(lives);
        free(lives->slots.items);
        *lives = (struct lives){.ended = lives->ended, .context = lives->context};
        return NULL;
    }
    const struct record *record = &seen->event->record;
    if (record->kind == RECORD_START)
        cut_off(lives);
    lives->time = max_size(lives->time, seen->event->time);
    switch (record->kind) {
    case RECORD_GET:
        return begin(lives, seen, record->get.slot, record->get.route, record->get.page);
    case RECORD_LIVE:
        return begin(lives, seen, record->live.slot, record->live.route, record->live.page);
    case RECORD_RETYPE:
        lives->slots.items[record->retype.slot].type = (uint32_t)seen->type->number;
        return NULL;
    case RECORD_RECLAIM:
        end(lives, record->reclaim.slot, LIFE_RECLAIMED);
        return NULL;
    default:
        return NULL;
    }
}
