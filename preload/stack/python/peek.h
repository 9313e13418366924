/* Reads of the interpreter's memory that survive a wild pointer. The kernel is asked once about
 * each page, so they suit what this thread's own frames keep alive, not what others may unmap. */
#pragma once

#include "os/sys.h"

#define PEEK_STEP (4 * KIB)
#define PEEK_SLOT_BITS 11

/* The last byte of each page that was found readable, so that 0 stands for none. */
extern HIDDEN uintptr_t peek_readable_pages[1 << PEEK_SLOT_BITS];

bool peek_probe(uintptr_t page);
bool peek_range(uintptr_t address, size_t size);

static inline uintptr_t *peek_slot(uintptr_t page)
{
    return &peek_readable_pages[spread(page / PEEK_STEP, PEEK_SLOT_BITS)];
}

static inline bool peek_holds(uintptr_t address, size_t size)
{
    uintptr_t page = align_down(address, PEEK_STEP);
    return address % size == 0 &&
           (LOAD(*peek_slot(page)) == page + PEEK_STEP - 1 || peek_probe(page));
}

/* These read 0 from an address that is unreadable or misaligned. */

static inline uintptr_t peek_word(uintptr_t address)
{
    return peek_holds(address, sizeof(uintptr_t)) ? *(const volatile uintptr_t *)address : 0;
}

static inline int32_t peek_int(uintptr_t address)
{
    return peek_holds(address, sizeof(int32_t)) ? *(const volatile int32_t *)address : 0;
}

static inline uint8_t peek_byte(uintptr_t address)
{
    return peek_holds(address, sizeof(uint8_t)) ? *(const volatile uint8_t *)address : 0;
}
