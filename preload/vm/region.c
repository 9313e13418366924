#include "vm/region.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "os/log.h"

bool region_grow(struct region *region, size_t size)
{
    if (size <= region->size)
        return true;
    size_t slack = region->page_size;
    char *begin = region->size != 0 ? region->base + region->size + slack : region->base - slack;
    if (size > region->range ||
        !region->hooks->map(begin, (size_t)(region->base + size + slack - begin), false))
        return false;
    STORE(region->size, size);
    return true;
}

bool region_replace(const struct region *region, void *data, size_t size)
{
    if (!region->hooks->map(data, size, true))
        return false;
    /* Under mlockall, the new mapping has been filled at once. */
    region->hooks->advise(data, size, ADVICE_DONTNEED_LOCKED);
    return true;
}

void region_drop(const struct region *region, void *data, size_t size)
{
    /* Locked pages refuse the advice. A new mapping over them leaves no hole. */
    if (!region->hooks->advise(data, size, MADV_DONTNEED) && !region_replace(region, data, size))
        memset(data, 0, size);
}

/* Maps whatever is missing, and leaves the rest as it is. */
static void fill_holes(const struct region *region, char *data, size_t size)
{
    size_t page = region->page_size;
    for (size_t begin = 0, end = 0; begin < size; begin = end += page) {
        while (end < size && region->hooks->resident(data + end, page) == SIZE_MAX)
            end += page;
        if (end != begin && !region->hooks->map(data + begin, end - begin, true))
            die("cannot map %zu bytes of the workspace again: %s", end - begin, error_text(errno));
    }
}

bool region_move(const struct region *region, char *target, char *source, size_t size)
{
    bool moved = region->hooks->remap(target, source, size);
    if (!moved && region->hooks->resident(target, size) == SIZE_MAX)
        fill_holes(region, target, size);
    return moved;
}
