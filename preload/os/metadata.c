#include "os/metadata.h"

#include <string.h>
#include <sys/mman.h>

#include "os/sys.h"

#define SLAB_SIZE (256 * KIB)

/* The advice changes nothing here. It shows in smaps, so the account can tell tarn's own memory. */
void *metadata_map(size_t size)
{
    void *data = sys_map(size);
    if (data != NULL)
        sys_advise(data, size, MADV_RANDOM);
    return data;
}

void *metadata_alloc(struct metadata *metadata, size_t size)
{
    if (size > METADATA_LARGEST_LISTED)
        return metadata_map(size);
    size = align_up(max_size(size, 1), METADATA_STEP);
    void **block = metadata->free_lists[size / METADATA_STEP];
    if (block != NULL) {
        metadata->free_lists[size / METADATA_STEP] = *block;
        return memset(block, 0, size);
    }
    if (metadata->slab_left < size) {
        metadata->slab = metadata_map(SLAB_SIZE);
        metadata->slab_left = metadata->slab != NULL ? SLAB_SIZE : 0;
        if (metadata->slab == NULL)
            return NULL;
    }
    metadata->slab_left -= size;
    return metadata->slab + metadata->slab_left;
}

void metadata_free(struct metadata *metadata, void *data, size_t size)
{
    if (data != NULL && size > METADATA_LARGEST_LISTED) {
        if (metadata->retired != NULL)
            sys_unmap(metadata->retired, metadata->retired_size);
        metadata->retired = data;
        metadata->retired_size = size;
    } else if (data != NULL) {
        size_t list = align_up(max_size(size, 1), METADATA_STEP) / METADATA_STEP;
        *(void **)data = metadata->free_lists[list];
        metadata->free_lists[list] = data;
    }
}
