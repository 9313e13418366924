/* A simulation of PyTorch's caching allocator with expandable_segments, on one stream.
 *
 * Blocks of up to 1 MiB and larger ones each have one range of addresses, whose pages (2 and 20
 * MiB) are mapped when a block needs them, and stay so until the cache is emptied. A block takes
 * the tightest free stretch that is mapped, passing over one that could grow if the next is
 * tighter. Failing that, it takes the lowest stretch that is long enough with its unmapped pages.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arith.h"
#include "util/memory.h"

#define TORCH_LARGEST_SMALL MIB
#define TORCH_SMALL_PAGE (2 * MIB)

/* It starts zeroed. */
struct expandable {
    ARRAY(struct hole) holes[2]; /* of the small blocks and of the large ones, by address */
    uint64_t reserved, most_reserved;
    bool has_given_up; /* there were too many holes to go on at a fair speed */
};

/* Returns the block's offset in its range. */
uint64_t expandable_take(struct expandable *allocator, uint64_t size);
void expandable_give(struct expandable *allocator, uint64_t offset, uint64_t size);
void expandable_empty_cache(struct expandable *allocator);
void expandable_free(struct expandable *allocator);
