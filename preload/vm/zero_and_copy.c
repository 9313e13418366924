#include "vm/zero_and_copy.h"

#include <string.h>

#include "router/router.h"

#define WORTH_ASKING (128 * KIB) /* below it, writing is as cheap as asking the kernel */
#define MOVE_STEP (8 * MIB)

/* Remapping can split the workspace's mapping for good, and a process may have some 65,000. */
#define MOST_MAPPINGS 16384
#define REMAPS_BETWEEN_COUNTS 64

static bool has_mappings_to_spare(struct vm *vm)
{
    size_t remaps = __atomic_add_fetch(&vm->realloc_moves, 1, __ATOMIC_RELAXED);
    if (remaps % REMAPS_BETWEEN_COUNTS == 0)
        STORE(vm->has_many_mappings, vm->region.hooks->mappings() > MOST_MAPPINGS);
    return !LOAD(vm->has_many_mappings);
}

void vm_zero(struct vm *vm, char *data, size_t size)
{
    /* Held pages need not be resident: their last owner may have touched few of them. */
    bool is_sparse = size >= ROUTER_SPARSE_SIZE ||
                     (size >= WORTH_ASKING && vm->region.hooks->resident(data, size) < size / 2);
    if (!is_sparse || !vm_discard(vm, data, size, true))
        memset(data, 0, size);
}

static bool is_zero(const char *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

static void copy_sparsely(struct vm *vm, char *target, struct extent dirty, char *source,
                          struct extent step)
{
    size_t page = vm->region.page_size;
    size_t end = step.offset + step.size;
    for (size_t at = step.offset; at < end; at += page) {
        size_t part = min_size(page, end - at);
        bool may_be_dirty = at - dirty.offset < dirty.size;
        if (!is_zero(source + at, part) || (may_be_dirty && !is_zero(target + at, part)))
            memcpy(target + at, source + at, part);
    }
    /* Dropping the source on the way keeps the peak where moving pages would. */
    vm_discard(vm, source + step.offset, align_down(step.size, page), false);
}

void vm_copy(struct vm *vm, char *target, struct extent dirty, char *source, size_t size,
             bool may_remap)
{
    if (size < ROUTER_SPARSE_SIZE || (uintptr_t)source % vm->region.page_size != 0) {
        memcpy(target, source, size);
        return;
    }
    may_remap = may_remap && has_mappings_to_spare(vm);
    /* In steps, as older kernels refuse a range that spans two mappings. */
    for (size_t at = 0; at < size; at += MOVE_STEP) {
        struct extent step = {at, min_size(MOVE_STEP, size - at)};
        /* On a fresh target, the copy of what is not zero completes a move that broke off. */
        if (!may_remap || step.size != MOVE_STEP || !vm_discard(vm, target + at, step.size, false))
            copy_sparsely(vm, target, dirty, source, step);
        else if (!vm_move(vm, target + at, source + at, step.size))
            copy_sparsely(vm, target, (struct extent){0}, source, step);
    }
    /* The source counts as held, but its next owner finds it empty. */
    vm_use_small_pages(vm, source, size, false);
}
