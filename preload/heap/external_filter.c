#include "heap/external_filter.h"

#include <string.h>

uint8_t strays_filter[1 << STRAYS_FILTER_BITS];

static const void *recent[64];
static size_t removals;

/* A counter that has reached its maximum stays there. */
static void count(const void *data, int change)
{
    uint8_t *counter = strays_counter(data);
    if (*counter != UINT8_MAX)
        STORE(*counter, (uint8_t)(*counter + change));
}

void strays_suspect_all(void)
{
    memset(strays_filter, UINT8_MAX, sizeof strays_filter);
}

void strays_add(const void *data)
{
    count(data, 1);
}

void strays_remove(const void *data)
{
    const void **oldest = &recent[removals++ % COUNT_OF(recent)];
    if (*oldest != NULL)
        count(*oldest, -1);
    *oldest = data;
}

bool strays_was_freed(const void *data)
{
    for (size_t index = 0; data != NULL && index < COUNT_OF(recent); index++) {
        if (recent[index] == data)
            return !sys_readable((uintptr_t)data);
    }
    return false;
}
