/* A mapping for one buffer, which ends at an inaccessible page. */
#pragma once

#include "base/arith.h"

struct guard_pages {
    char *mapping;
    char *guard; /* the mapping's last page */
    size_t size; /* of the mapping */
};

/* Returns zeroed memory that ends as near the guard as the alignment allows, or NULL. */
char *guard_pages_map(struct guard_pages *pages, size_t size, size_t alignment);

/* Drops the contents, and makes all of it inaccessible. */
void guard_pages_revoke(const struct guard_pages *pages);
