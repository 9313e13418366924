/* The free parts of one address range: holes, which merge with their neighbours, and everything
 * from the top onwards. Works on offsets alone: it never touches the range and takes no lock.
 *
 * Holes are preferred to the top, so placement does not depend on how far the range extends. */
#pragma once

#include <stdbool.h>

#include "base/tree.h"

struct extent {
    size_t offset;
    size_t size;
};

/* All zero is an empty set. */
struct extents {
    struct tree_node *by_offset;
    struct tree_node *by_size;
    size_t top; /* the end of the last taken extent */
    struct hole *spares;
    size_t nodes; /* holes and spares */
};

/* Makes sure that take and give cannot fail while up to `taken` separate extents are out. */
bool extents_prepare(struct extents *set, size_t taken);
void extents_destroy(struct extents *set);

/* The place for `size` bytes: in the tightest hole, the lowest of equals, or else at the top.
 * The result plus `origin` is a multiple of `alignment`. */
size_t extents_find(const struct extents *set, size_t size, size_t alignment, size_t origin);

/* The same, at `floor` or above it, among the highest few holes. */
size_t extents_find_above(const struct extents *set, size_t size, size_t floor);

bool extents_is_free(const struct extents *set, struct extent extent);

/* The extent must be free, or for give, taken. */
void extents_take(struct extents *set, struct extent extent);
void extents_give(struct extents *set, struct extent extent);

/* Finds the last hole that starts below `offset`. */
bool extents_hole_below(const struct extents *set, size_t offset, struct extent *hole);

/* A consistency check, which also adds up the holes. */
const char *extents_check(const struct extents *set, size_t *free_bytes);
