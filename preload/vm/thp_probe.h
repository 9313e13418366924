/* Chooses between huge and small pages for fresh memory.
 *
 * A huge page hides how little of it is used. So now and then one chunk is left on small pages, as
 * a probe, and looked at after more growth. While probes come back nearly untouched, all fresh
 * memory gets small pages. */
#pragma once

#include "vm/region.h"

#define THP_PROBE_SPACING (32 * MIB)

/* Guarded by the deferred calls' lock, but that any thread may withdraw the chunk. */
struct thp_probe {
    size_t huge_size;
    char *chunk; /* or NULL */
    size_t growth_since;
    bool found_sparse;
};

/* For whole, fresh chunks: returns how much of their start should stay on small pages. `filled`
 * becomes a probe that turned out to be used in full, or NULL. */
size_t thp_probe_grow(struct thp_probe *probe, const struct vm_hooks *hooks, char *data,
                      size_t size, char **filled);

/* These pages are about to be dropped or moved, and would say nothing of the program. */
void thp_probe_withdraw(struct thp_probe *probe, const void *data, size_t size);
