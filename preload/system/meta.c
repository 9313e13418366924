/* The interposer's metadata memory: free lists by size over its own mappings, so that it never
 * depends on the allocator that it stands in front of. The heap's lock guards it. */
#include "base/meta.h"

#include <string.h>

#include "system/sys.h"

#define STEP 32
#define LARGEST_LISTED (4 * KIB)
#define SLAB_SIZE (256 * KIB)

struct free_block {
    struct free_block *next;
};

static struct free_block *free_lists[LARGEST_LISTED / STEP + 1];
static char *slab;
static size_t slab_left;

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
        slab = sys_map(SLAB_SIZE);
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
        sys_unmap(data, size);
        return;
    }
    struct free_block **list = &free_lists[align_up(max_size(size, 1), STEP) / STEP];
    struct free_block *block = data;
    block->next = *list;
    *list = block;
}
