#include "vm/views.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "os/log.h"

bool vm_may_view(const struct vm *vm, const void *data, size_t size)
{
    return !altered_ranges_overlap(&vm->altered, data, size) && !LOAD(vm->keeps_pages);
}

void vm_prepare_view(struct vm *vm, char *data, size_t size)
{
    deferred_run_all(&vm->deferred);
    vm_use_small_pages(vm, data, size, true);
    /* A huge page that the view covers in part would stay charged in full. This splits it. */
    size_t page = vm->region.page_size;
    if (vm->huge_size != 0) {
        vm->region.hooks->advise(data, page, ADVICE_COLD);
        vm->region.hooks->advise(data + size - page, page, ADVICE_COLD);
    }
}

bool vm_map_view(struct vm *vm, char *data, size_t size, int file, const char *bytes)
{
    int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
    if (sys_mmap(data, size, PROT_READ | PROT_WRITE, flags, file, 0) != NULL)
        return true;
    /* A kernel that runs out of memory halfway has already unmapped the pages. */
    if (vm->region.hooks->resident(data, size) == SIZE_MAX && errno == ENOMEM &&
        vm->region.hooks->map(data, size, true))
        memcpy(data, bytes, size);
    return false;
}

void vm_populate_view(struct vm *vm, char *data, size_t size)
{
    vm->region.hooks->advise(data, size, ADVICE_POPULATE_READ);
}

static void run_end_view(struct vm *vm, const struct deferred_call *call)
{
    /* A process that has all the mappings that it may have can still unmap a whole one. */
    if (!region_replace(&vm->region, call->data, call->size)) {
        sys_unmap(call->data, call->size);
        if (!region_replace(&vm->region, call->data, call->size))
            die("cannot map %zu bytes of the workspace again: %s", call->size, error_text(errno));
    }
    /* As its neighbours are, so that the mappings merge. */
    if (vm->huge_size != 0)
        vm->region.hooks->advise(call->data, call->size, MADV_NOHUGEPAGE);
}

void vm_end_view(struct vm *vm, char *data, size_t size)
{
    deferred_add(&vm->deferred, (struct deferred_call){run_end_view, vm, data, data, size});
}
