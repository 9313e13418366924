/* Structs that start with their own size, so that later releases can append fields. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Copies a caller's sized struct over the defaults in `ours`. One from an older release leaves our
 * later fields alone; one from a newer release is refused if it sets a field that we lack. */
bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t oldest_size);

#define SIZE_THROUGH(type, field) \
    (offsetof(type, field) + sizeof(__typeof__(((type *)NULL)->field)))
