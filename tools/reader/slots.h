/* The allocations that are live in a recording, by slot. A file's slots are renumbered from 0 in
 * order of first appearance, so that memory follows their count and not their values. The table
 * starts zeroed, and needs slots_forget_live before its first use. */
#pragma once

#include "util/event.h"
#include "util/intern.h"

struct slot {
    struct recorded_buffer buffer; /* of its latest allocation, live or not */
    uint64_t epoch;  /* live if it is the table's, so that a START frees all slots at once */
    bool is_awaited; /* as the parent of an allocation that the snapshot listed earlier */
};

struct slots {
    uint64_t epoch;
    uint64_t live_bytes[2]; /* by weight: of routed buffers, and of the other domains */
    size_t awaited_parents;
    ARRAY(struct slot) all;
    ARRAY(uint32_t) near_numbers; /* a slot's new number plus 1, by slot */
    ARRAY(uint32_t) far_numbers;  /* likewise, by its place in far_slots */
    struct intern far_slots;
};

/* Where the new number of a file's slot is kept, plus 1. It is 0 until the slot is renumbered. */
uint32_t *slots_number_of(struct slots *slots, uint64_t slot);

/* Notes that a slot, which is not live, has to become so before the snapshot ends. */
void slots_await(struct slots *slots, struct slot *slot);

void slots_forget_live(struct slots *slots);
void slots_free(struct slots *slots);

/* Replaces a file's slot by its new number. The result lasts until the next call. */
static inline struct slot *slots_renumber(struct slots *slots, uint64_t *slot)
{
    uint32_t *number = *slot < slots->near_numbers.count ? &slots->near_numbers.items[*slot]
                                                         : slots_number_of(slots, *slot);
    if (*number == 0) {
        ARRAY_EXTEND(slots->all, slots->all.count + 1);
        *number = (uint32_t)slots->all.count;
    }
    *slot = *number - 1;
    return &slots->all.items[*slot];
}

static inline bool slots_is_live(const struct slots *slots, const struct slot *slot)
{
    return slot->epoch == slots->epoch;
}

/* Returns false if the slot is taken, or if more than EVENT_MAX_BYTES would be live. */
static inline bool slots_occupy(struct slots *slots, struct slot *slot,
                                const struct recorded_buffer *buffer)
{
    uint64_t *live_bytes = &slots->live_bytes[buffer->domain != 0];
    if (slots_is_live(slots, slot) || buffer->weight > EVENT_MAX_BYTES - *live_bytes)
        return false;
    slots->awaited_parents -= slot->is_awaited;
    *slot = (struct slot){*buffer, slots->epoch, false};
    *live_bytes += buffer->weight;
    return true;
}

static inline void slots_vacate(struct slots *slots, struct slot *slot)
{
    slot->epoch = 0;
    slots->live_bytes[slot->buffer.domain != 0] -= slot->buffer.weight;
}
