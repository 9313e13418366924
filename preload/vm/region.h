/* An address range that is mapped from its start as it grows, like a second program break.
 *
 * Nothing is reserved: the process shows no huge virtual size, and `ulimit -v` and mlockall count
 * only what is used. The mapped part has no holes and never shrinks, so a range check decides
 * ownership. One more page is mapped at each end, as vector code reads a little past a buffer. */
#pragma once

#include "os/sys.h"
#include "vm/hooks.h"

struct region {
    char *base;
    size_t size; /* mapped; read without a lock */
    size_t range;
    size_t page_size;
    const struct vm_hooks *hooks;
};

/* Maps up to `size`. Callers take turns. */
bool region_grow(struct region *region, size_t size);

/* Maps fresh pages in their place, which ends all that was done to them. */
bool region_replace(const struct region *region, void *data, size_t size);

/* Drops the pages' contents, whatever was done to them. They read as zero afterwards. */
void region_drop(const struct region *region, void *data, size_t size);

/* Moves whole pages, and leaves fresh ones behind. Returns false where the kernel cannot, which it
 * may find out halfway: each page is then at either end, and the target's other pages are fresh or
 * as they were. */
bool region_move(const struct region *region, char *target, char *source, size_t size);

static inline bool region_holds(const struct region *region, const void *data)
{
    size_t size = LOAD(region->size);
    return size != 0 && (uintptr_t)data - (uintptr_t)region->base < size;
}
