#include "heap/external_filter.h"

/* A counter that has reached its maximum stays there. */
static void count(struct external_filter *filter, const void *data, int change)
{
    uint8_t *counter = &filter->counters[external_filter_index(data)];
    if (*counter != UINT8_MAX)
        STORE(*counter, (uint8_t)(*counter + change));
}

void external_filter_add(struct external_filter *filter, const void *data)
{
    count(filter, data, 1);
}

void external_filter_remove(struct external_filter *filter, const void *data)
{
    const void **oldest = &filter->recent[filter->removals++ % COUNT_OF(filter->recent)];
    if (*oldest != NULL)
        count(filter, *oldest, -1);
    *oldest = data;
}

bool external_filter_was_freed(const struct external_filter *filter, const void *data)
{
    for (size_t index = 0; data != NULL && index < COUNT_OF(filter->recent); index++) {
        if (filter->recent[index] == data)
            return !sys_readable((uintptr_t)data);
    }
    return false;
}
