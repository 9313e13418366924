/* Tells the size of a recent buffer from its address, without a lock.
 *
 * A ticket is one word: the buffer's page in the high half, its size in the low one, and a bit
 * that says that the program has freed it onto a shelf. Only plain buffers of the workspace get
 * one, and a lent buffer may lose it at any time; its free then takes the heap's lock. The ticket
 * of a shelved buffer stays, which is how a double free is noticed. */
#pragma once

#include "vm/vm.h"

#define TICKET_SHELVED (UINT64_C(1) << 31)
#define TICKET_PAGE_SHIFT 12
#define TICKET_TABLE_BITS 12

extern HIDDEN uint64_t tickets[1 << TICKET_TABLE_BITS];

static inline size_t ticket_size(uint64_t ticket)
{
    return ticket & (TICKET_SHELVED - 1);
}

static inline char *ticket_data(uint64_t ticket)
{
    return pages_region.base + (ticket >> 32 << TICKET_PAGE_SHIFT);
}

static inline uint64_t *tickets_slot(const void *data)
{
    return &tickets[spread((uintptr_t)data >> TICKET_PAGE_SHIFT, TICKET_TABLE_BITS)];
}

/* The ticket of the buffer at `data`, lent or shelved, or 0. */
static inline uint64_t tickets_find(const void *data)
{
    uint64_t ticket = LOAD(*tickets_slot(data));
    return ticket_data(ticket) == data ? ticket : 0;
}

static inline bool ticket_is_lent(uint64_t ticket)
{
    return (int32_t)ticket > 0;
}

/* Fails if the slot no longer holds `ticket`. */
static inline bool tickets_replace(uint64_t *slot, uint64_t ticket, uint64_t with)
{
    return __atomic_compare_exchange_n(slot, &ticket, with, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* The rest needs the heap's lock. */
void tickets_issue(const void *data, size_t size);

/* For a buffer that is the caller's, or that it has taken off a shelf. */
static inline void tickets_withdraw(const void *data)
{
    if (tickets_find(data) != 0)
        STORE(*tickets_slot(data), 0);
}

/* From all lent buffers that overlap the range. */
void tickets_withdraw_range(const void *data, size_t size);
void tickets_after_fork_in_child(void);
