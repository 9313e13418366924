/* Memory for tarn's own tables: free lists by size over mappings of their own, so that tarn never
 * depends on the allocator that it stands in front of. Takes no lock. */
#pragma once

#include "base/arith.h"

#define METADATA_STEP 32
#define METADATA_LARGEST_LISTED (4 * KIB)

/* It starts zeroed. */
struct metadata {
    void *free_lists[METADATA_LARGEST_LISTED / METADATA_STEP + 1];
    char *slab;
    size_t slab_left;
    void
        *retired; /* stays mapped for a while, as a signal handler may find a table halfway moved */
    size_t retired_size;
};

/* A zeroed mapping of its own, or NULL. This one is thread-safe. */
void *metadata_map(size_t size);

/* Zeroed memory, or NULL. */
void *metadata_alloc(struct metadata *metadata, size_t size);

/* `size` is the one that was asked for. NULL is ignored. */
void metadata_free(struct metadata *metadata, void *data, size_t size);
