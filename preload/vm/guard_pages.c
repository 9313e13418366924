#include "vm/guard_pages.h"

#include <sys/mman.h>

#include "os/sys.h"

char *guard_pages_map(struct guard_pages *pages, size_t size, size_t alignment)
{
    size_t page = sys_page_size();
    size_t padded = align_up(size, min_size(alignment, page));
    size_t total = align_up(padded, page) + excess(alignment, page) + page;
    char *mapping = sys_map(total);
    if (mapping == NULL)
        return NULL;
    char *data = (char *)align_up((uintptr_t)mapping + align_up(padded, page) - padded, alignment);
    *pages = (struct guard_pages){mapping, data + padded, (size_t)(data - mapping) + padded + page};
    if (total > pages->size)
        sys_unmap(mapping + pages->size, total - pages->size);
    if (sys_protect(pages->guard, page, PROT_NONE))
        return data;
    sys_unmap(mapping, pages->size);
    return NULL;
}

void guard_pages_revoke(const struct guard_pages *pages)
{
    sys_mmap(pages->mapping, pages->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0);
}
