/* The interposer's metadata memory: free lists by size over its own mappings, so that it never
 * depends on the allocator that it stands in front of. The heap's lock guards it. */
#include "base/meta.h"

#include <string.h>

#include "vm/deferred_syscalls.h"

#define STEP 32
#define LARGEST_LISTED (4 * KIB)
#define SLAB_SIZE (256 * KIB)

struct free_block {
    struct free_block *next;
};

static struct free_block *free_lists[LARGEST_LISTED / STEP + 1];
static char *slab;
static size_t slab_left;
static char *next_slab; /* mapped ahead by a chore, or NULL */

static void map_next_slab(void *unused, size_t none)
{
    (void)unused;
    (void)none;
    if (LOAD(next_slab) == NULL)
        STORE(next_slab, sys_map(SLAB_SIZE));
}

static char *take_slab(void)
{
    char *taken = __atomic_exchange_n(&next_slab, NULL, __ATOMIC_ACQ_REL);
    chores_add(map_next_slab, NULL, 0);
    return taken != NULL ? taken : sys_map(SLAB_SIZE);
}

void *meta_alloc(size_t size)
{
    if (size > LARGEST_LISTED)
        return sys_map(size);
    size = align_up(max_size(size, 1), STEP);
    struct free_block *block = free_lists[size / STEP];
    if (block != NULL) {
        free_lists[size / STEP] = block->next;
        return memset(block, 0, size);
    }
    if (slab_left < size) {
        slab = take_slab();
        slab_left = slab != NULL ? SLAB_SIZE : 0;
        if (slab == NULL)
            return NULL;
    }
    slab_left -= size;
    return slab + slab_left;
}

void meta_free(void *data, size_t size)
{
    if (data == NULL)
        return;
    if (size > LARGEST_LISTED) {
        chores_add(sys_unmap, data, size);
        return;
    }
    struct free_block **list = &free_lists[align_up(max_size(size, 1), STEP) / STEP];
    struct free_block *block = data;
    block->next = *list;
    *list = block;
}
