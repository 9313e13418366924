#include "vm/region.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "os/log.h"

#define PLACE_ALIGNMENT GIB
#define PLACE_TRIES 8
#define REMAP_DONTUNMAP 4 /* from Linux 5.7 */
#define MAP_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* The address is only a hint, so a mapping that is already there is safe. */
static bool map_at(char *address, size_t size)
{
    void *data = sys_mmap(address, size, PROT_READ | PROT_WRITE, MAP_FLAGS, -1, 0);
    if (data != NULL && data != address)
        sys_unmap(data, size);
    return data == address;
}

bool region_place(struct region *region, enum region_purpose purpose)
{
    /* Libraries lie where the kernel maps things, at a random place. Half of that address is as
     * random, and in the emptiest part of every layout. */
    uintptr_t crowded = (uintptr_t)region_place;
    size_t range = align_up(crowded / 16, PLACE_ALIGNMENT);
    uintptr_t base = align_up(crowded / 2, PLACE_ALIGNMENT) + (size_t)purpose * range;
    for (int tries = 0; tries < PLACE_TRIES; tries++) {
        if (map_at((char *)base, sys_page_size())) {
            sys_unmap((char *)base, sys_page_size());
            *region = (struct region){.base = (char *)base, .range = range};
            return true;
        }
        range = align_up(range / 2, PLACE_ALIGNMENT);
        base += range;
    }
    return false;
}

bool region_grow(struct region *region, size_t size)
{
    if (size <= region->size)
        return true;
    if (size > region->range || !map_at(region->base + region->size, size - region->size))
        return false;
    STORE(region->size, size);
    return true;
}

static bool map_over(void *data, size_t size)
{
    return sys_mmap(data, size, PROT_READ | PROT_WRITE, MAP_FLAGS | MAP_FIXED, -1, 0) != NULL;
}

void region_drop(void *data, size_t size)
{
    /* Locked pages refuse the advice. A new mapping over them leaves no hole. */
    if (!sys_advise(data, size, MADV_DONTNEED) && !map_over(data, size))
        memset(data, 0, size);
}

/* Maps whatever is missing, and leaves the rest as it is. */
static void mend(char *data, size_t size)
{
    size_t page = sys_page_size();
    for (size_t begin = 0, end = 0; begin < size; begin = end += page) {
        while (end < size && sys_resident(data + end, page) == SIZE_MAX)
            end += page;
        if (end != begin && !map_over(data + begin, end - begin))
            die("cannot map %zu bytes of the workspace again: %s", end - begin, error_text(errno));
    }
}

bool region_move(void *target, void *source, size_t size)
{
    /* This fails for locked pages, whose whole mapping the move would unlock. */
    if (syscall(SYS_msync, source, size, MS_INVALIDATE) != 0)
        return false;
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED | REMAP_DONTUNMAP;
    if (syscall(SYS_mremap, source, size, size, flags, target) != -1)
        return true;
    /* The kernel may have unmapped the target, and moved a part of the source there. */
    if (sys_resident(target, size) == SIZE_MAX)
        mend(target, size);
    return false;
}
