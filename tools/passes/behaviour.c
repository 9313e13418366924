#include "passes/behaviour.h"

#include <stdlib.h>

#include "base/arith.h"

/* What a runtime may add to a block, for alignment or for kernels that read past the end. */
#define BLOCK_PADDING 4096
#define LEAST_BURST (32 * MIB)

static void note_block(struct site *site, uint64_t size)
{
    uint64_t block = align_down(size, BLOCK_PADDING);
    if (block >= MIB && is_power_of_two(block))
        site->behaviour.block_sizes |= block;
    else
        site->behaviour.other_buffers = true;
}

/* An arena keeps its blocks, so no more gets come after their reclaim than while they live. */
static void note_lifetime(struct behaviour *behaviour, struct site *site, uint64_t gets)
{
    struct behaviour_site *state = &behaviour->sites.items[site->number];
    if (state->freed_early == NULL) {
        state->freed_early = site;
        state->if_beyond = behaviour->gets + gets + GETS_AT_EXIT;
    }
}

static void add_to_burst(struct behaviour *behaviour, const struct observation *seen)
{
    struct burst *burst = &behaviour->burst;
    uint64_t size = seen->event->buffer.size;
    uint64_t life = excess(seen->event->time, seen->event->buffer.time);
    behaviour->shortest_life =
        burst->buffers++ == 0 ? life : min_size(behaviour->shortest_life, life);
    burst->longest_life = max_size(burst->longest_life, life);
    burst->bytes += size;
    /* A request's own temporaries may go just before, so the later of equals names it. */
    if (size >= burst->largest_size) {
        burst->largest_size = size;
        burst->largest = seen->site;
    }
    behaviour->burst_freer = seen->freer;
}

/* One that the process's end follows is not counted. */
static void end_burst(struct behaviour *behaviour)
{
    struct burst *burst = &behaviour->burst;
    if (burst->bytes >= LEAST_BURST) {
        struct site_behaviour *freer = &behaviour->burst_freer->behaviour;
        burst->span = burst->longest_life - behaviour->shortest_life;
        freer->bursts++;
        freer->burst = burst->bytes > freer->burst.bytes ? *burst : freer->burst;
    }
    *burst = (struct burst){0};
}

void behaviour_get(struct behaviour *behaviour, const struct observation *seen)
{
    if (behaviour->burst.buffers != 0)
        end_burst(behaviour);
    const struct record *record = &seen->event->record;
    struct site *site = seen->site;
    if (record->get.slot >= behaviour->slots.count)
        ARRAY_EXTEND(behaviour->slots, record->get.slot + 1);
    site->behaviour.processes += ARRAY_AT(behaviour->sites, site->number)->last_slot == 0;
    behaviour->sites.items[site->number].last_slot = record->get.slot + 1;

    uint64_t from = record->get.from;
    bool stayed = (record->get.flags & GET_IN_PLACE) != 0 && from - 1 < behaviour->slots.count;
    uint64_t steps = stayed ? behaviour->slots.items[from - 1].steps + 1 : 0;
    behaviour->slots.items[record->get.slot] =
        (struct behaviour_slot){record->get.size, steps, behaviour->gets++, site};
    /* The idle memory before the get would have held it, but for its gaps. */
    const uint64_t *of = seen->process->counters.of;
    if (record->get.route == ROUTE_GROWTH &&
        excess(excess(of[COUNTER_FOOTPRINT_BYTES], record->get.fresh),
               of[COUNTER_LIVE_BYTES] - record->get.size) >= record->get.size)
        site->behaviour.forced_bytes += record->get.fresh;
    note_block(site, record->get.size);
}

/* A buffer is regrown when it is freed just after its site got a slightly larger one. */
void behaviour_reclaim(struct behaviour *behaviour, const struct observation *seen)
{
    struct site *site = seen->site;
    uint64_t slot = seen->slot;
    add_to_burst(behaviour, seen);
    if (slot >= behaviour->slots.count || site->number >= behaviour->sites.count ||
        behaviour->sites.items[site->number].last_slot == 0)
        return;
    struct behaviour_slot *old = &behaviour->slots.items[slot];
    struct behaviour_slot *next =
        &behaviour->slots.items[behaviour->sites.items[site->number].last_slot - 1];
    note_lifetime(behaviour, site, behaviour->gets - old->got_at);
    if (next->site == site && next->steps == 0 && next->size > old->size &&
        next->size - old->size <= old->size / 4) {
        next->steps = old->steps + 1;
        if (next->steps >= REGROWTH_LEAST_STEPS) {
            /* The steps before this one were not yet known to be a pattern. */
            uint64_t steps = next->steps == REGROWTH_LEAST_STEPS ? REGROWTH_LEAST_STEPS : 1;
            site->behaviour.regrowths += steps;
            site->behaviour.regrown_bytes += steps * old->size;
            site->behaviour.largest_regrown = max_size(site->behaviour.largest_regrown, next->size);
        }
    }
    old->size = 0;
}

void behaviour_close(struct behaviour *behaviour)
{
    for (size_t index = 0; index < behaviour->sites.count; index++) {
        const struct behaviour_site *state = &behaviour->sites.items[index];
        if (state->freed_early != NULL && behaviour->gets > state->if_beyond)
            state->freed_early->behaviour.other_buffers = true;
    }
    free(behaviour->slots.items);
    free(behaviour->sites.items);
}
