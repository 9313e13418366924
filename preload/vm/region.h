/* An address range that is mapped from its start as it grows, like a second program break.
 *
 * It lies far from where the kernel puts other mappings, so nothing has to be reserved: the process
 * shows no huge virtual size, and `ulimit -v` and mlockall count only what is used. The mapped part
 * has no holes and never shrinks, so a range check decides ownership. */
#pragma once

#include "os/sys.h"

enum region_purpose {
    REGION_WORKSPACE,
    REGION_SMALL
};

struct region {
    char *base;
    size_t size; /* mapped; read without a lock */
    size_t range;
};

/* Chooses the addresses, and maps nothing. Returns false if it finds none. */
bool region_place(struct region *region, enum region_purpose purpose);

/* Maps up to `size`. Callers take turns. */
bool region_grow(struct region *region, size_t size);

/* Drops the pages' contents, whatever was done to them. They read as zero afterwards. */
void region_drop(void *data, size_t size);

/* Moves whole pages within a region, and leaves fresh ones behind. Returns false where the kernel
 * cannot, which it may find out halfway: each page is then at either end, and the target's other
 * pages are fresh or as they were. */
bool region_move(void *target, void *source, size_t size);

static inline bool region_holds(const struct region *region, const void *data)
{
    size_t size = LOAD(region->size);
    return size != 0 && (uintptr_t)data - (uintptr_t)region->base < size;
}
