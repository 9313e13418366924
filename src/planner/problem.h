/* The caller's buffers, reduced to what matters for packing.
 *
 * Time becomes sections, one for each set of buffers that live together and that no other such set
 * contains. Sizes become multiples of their greatest common divisor. A buffer that lives as long as
 * all its neighbours goes below them, and what is left falls into parts that share no section. None
 * of this loses the lowest packing. */
#pragma once

#include "planner/events.h"

#define NO_ITEM UINT32_MAX

struct item {
    uint32_t first; /* it lives in the sections [first, end) */
    uint32_t end;
    size_t size;
    size_t alignment;
    size_t offset; /* in the best packing so far, from the base of its part */
    uint32_t buffer;
};

struct part {
    struct item *items; /* by first section, then the longest first */
    uint32_t count;
    uint32_t sections;
    size_t base;   /* the room below it; a multiple of every alignment */
    size_t height; /* of the best packing so far, from the base */
};

struct problem {
    struct item *items;
    uint32_t count;
    struct part *parts;
    size_t part_count;
    size_t unit; /* the bytes in 1 of every size, offset and height here */
    size_t peak;
    size_t bound;
};

static inline size_t item_span(const struct item *item)
{
    return item->end - item->first;
}

/* Sizes are rounded up to `alignment`. Each part starts with its items stacked one on another.
 * Fails with OVERFLOW or NO_MEMORY; the problem is to be freed in any case. */
tarn_status problem_build(struct problem *problem, const tarn_pack_buffer *buffers, size_t count,
                          const struct events *events, size_t alignment, struct budget *budget);
void problem_free(struct problem *problem);

size_t problem_height(const struct problem *problem);

/* Writes the offset of each buffer that takes room, in bytes. */
void problem_offsets(const struct problem *problem, size_t *offsets);

/* Keeps a packing, given by item, unless it is higher than the best so far. */
void part_offer(struct part *part, const size_t *offsets);

/* Writes the sum of the sizes in each section, and a 0 after the last. */
void part_loads(const struct part *part, size_t *loads);
