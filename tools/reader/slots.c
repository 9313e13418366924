#include "reader/slots.h"

#include <stdlib.h>

/* Slots below this are renumbered without hashing. */
#define NEAR_SLOTS 65536

uint32_t *slots_number_of(struct slots *slots, uint64_t slot)
{
    if (slot < NEAR_SLOTS)
        return ARRAY_AT(slots->near_numbers, slot);
    size_t place = intern_add(&slots->far_slots, &slot, sizeof slot);
    return ARRAY_AT(slots->far_numbers, place);
}

void slots_await(struct slots *slots, struct slot *slot)
{
    slots->awaited_parents += !slot->is_awaited;
    slot->is_awaited = true;
}

void slots_forget_live(struct slots *slots)
{
    slots->epoch++;
    slots->live_bytes[0] = slots->live_bytes[1] = 0;
    for (size_t number = 0; slots->awaited_parents != 0; number++) {
        slots->awaited_parents -= slots->all.items[number].is_awaited;
        slots->all.items[number].is_awaited = false;
    }
}

void slots_free(struct slots *slots)
{
    intern_clear(&slots->far_slots);
    free(slots->far_numbers.items);
    free(slots->near_numbers.items);
    free(slots->all.items);
}
