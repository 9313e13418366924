#include "stack/python/peek.h"

uintptr_t peek_readable_pages[1 << PEEK_SLOT_BITS];

bool peek_probe(uintptr_t page)
{
    if (!sys_readable(page))
        return false;
    STORE(*peek_slot(page), page + PEEK_STEP - 1);
    return true;
}

bool peek_range(uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t page = align_down(address, PEEK_STEP); page < address + size;
         page += PEEK_STEP) {
        if (!peek_holds(page, 1))
            return false;
    }
    return true;
}
