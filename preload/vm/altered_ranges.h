/* The pages that the program has changed in a way that would harm their next owner, as mprotect
 * and MADV_DONTFORK do. It may list more than that, never less. Takes no lock. */
#pragma once

#include "base/arith.h"

/* It starts zeroed. */
struct altered_ranges {
    size_t count;
    struct altered_range {
        uintptr_t begin;
        uintptr_t end;
    } ranges[64];
};

static inline void altered_ranges_add(struct altered_ranges *set, const void *data, size_t size)
{
    struct altered_range range = {(uintptr_t)data, (uintptr_t)data + min_size(size, SIZE_CEILING)};
    for (size_t index = 0; index < set->count; index++) {
        if (set->ranges[index].begin <= range.begin && range.end <= set->ranges[index].end)
            return;
    }
    /* When the list is full, one entry widens: restoring too much costs only time. */
    if (set->count == COUNT_OF(set->ranges)) {
        struct altered_range last = set->ranges[--set->count];
        range.begin = min_size(range.begin, last.begin);
        range.end = max_size(range.end, last.end);
    }
    set->ranges[set->count++] = range;
}

static inline bool altered_ranges_overlap(const struct altered_ranges *set, const void *data,
                                          size_t size)
{
    for (const struct altered_range *at = set->ranges; at < set->ranges + set->count; at++) {
        if (at->begin < (uintptr_t)data + size && (uintptr_t)data < at->end)
            return true;
    }
    return false;
}

/* Forgets this range, unless that would split an entry while the list is full. */
static inline void altered_ranges_remove(struct altered_ranges *set, const void *data, size_t size)
{
    uintptr_t begin = (uintptr_t)data;
    uintptr_t end = begin + size;
    for (size_t index = set->count; index-- != 0;) {
        struct altered_range range = set->ranges[index];
        bool splits = range.begin < begin && end < range.end;
        if (range.end <= begin || end <= range.begin ||
            (splits && set->count == COUNT_OF(set->ranges)))
            continue;
        set->ranges[index] = set->ranges[--set->count];
        if (range.begin < begin)
            set->ranges[set->count++] = (struct altered_range){range.begin, begin};
        if (end < range.end)
            set->ranges[set->count++] = (struct altered_range){end, range.end};
    }
}
