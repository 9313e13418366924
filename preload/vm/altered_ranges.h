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

void altered_ranges_add(struct altered_ranges *set, const void *data, size_t size);
bool altered_ranges_overlap(const struct altered_ranges *set, const void *data, size_t size);

/* Forgets the ranges that lie wholly within this one. */
void altered_ranges_remove(struct altered_ranges *set, const void *data, size_t size);
