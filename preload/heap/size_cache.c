#include "heap/size_cache.h"

uint64_t tickets[1 << TICKET_TABLE_BITS];

void tickets_issue(const void *data, size_t size)
{
    uint64_t page = (uint64_t)((const char *)data - pages_region.base) >> TICKET_PAGE_SHIFT;
    uint64_t *slot = tickets_slot(data);
    uint64_t before = LOAD(*slot);
    if (size >= TICKET_SHELVED || page > UINT32_MAX || (before & TICKET_SHELVED) != 0)
        return;
    /* The owner of the ticket that is there may be shelving its buffer just now. */
    if (before == 0)
        STORE(*slot, page << 32 | size);
    else
        tickets_replace(slot, before, page << 32 | size);
}

void tickets_withdraw_range(const void *data, size_t size)
{
    uintptr_t end = (uintptr_t)data + min_size(size, SIZE_CEILING);
    for (size_t index = 0; index < COUNT_OF(tickets); index++) {
        uint64_t ticket = LOAD(tickets[index]);
        uintptr_t begin = (uintptr_t)ticket_data(ticket);
        if (ticket_is_lent(ticket) && begin < end && (uintptr_t)data < begin + ticket_size(ticket))
            tickets_replace(&tickets[index], ticket, 0);
    }
}

void tickets_after_fork_in_child(void)
{
    /* Most pages of the table are shared or untouched, and can stay so. */
    for (size_t index = 0; index < COUNT_OF(tickets); index++) {
        if (tickets[index] != 0)
            tickets[index] = 0;
    }
}
