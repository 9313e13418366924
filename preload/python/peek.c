#include "python/peek.h"

#include "system/sys.h"

#define STEP (4 * KIB)
#define SLOT_BITS 11

static uintptr_t readable_pages[1 << SLOT_BITS];

static inline bool is_readable(uintptr_t address)
{
    uintptr_t page = align_down(address, STEP);
    uintptr_t *slot = &readable_pages[scramble(page) >> (64 - SLOT_BITS)];
    if (page == 0 || LOAD(*slot) == page)
        return page != 0;
    if (!sys_readable(page))
        return false;
    STORE(*slot, page);
    return true;
}

bool peek_range(uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t page = align_down(address, STEP); page < address + size; page += STEP) {
        if (!is_readable(page))
            return false;
    }
    return true;
}

static inline bool holds(uintptr_t address, size_t size)
{
    return address % size == 0 && is_readable(address);
}

uintptr_t peek_word(uintptr_t address)
{
    return holds(address, sizeof(uintptr_t)) ? *(const volatile uintptr_t *)address : 0;
}

int32_t peek_int(uintptr_t address)
{
    return holds(address, sizeof(int32_t)) ? *(const volatile int32_t *)address : 0;
}

uint8_t peek_byte(uintptr_t address)
{
    return holds(address, sizeof(uint8_t)) ? *(const volatile uint8_t *)address : 0;
}
