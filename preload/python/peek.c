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

#define PEEK(type, address) \
    ((address) % sizeof(type) == 0 && is_readable(address) ? *(const volatile type *)(address) : 0)

uintptr_t peek_word(uintptr_t address)
{
    return PEEK(uintptr_t, address);
}

int32_t peek_int(uintptr_t address)
{
    return PEEK(int32_t, address);
}

uint8_t peek_byte(uintptr_t address)
{
    return PEEK(uint8_t, address);
}
