/* Real pages for the router: the backing's hooks over one region, with the choice between huge and
 * small pages. The hooks leave their system calls to chores. The heap's lock guards all but
 * pages_own and pages_mapped. */
#pragma once

#include "tarn.h"
#include "vm/region.h"

extern HIDDEN struct region pages_region;

/* Fills in the page sizes and the hooks for the block, and leaves those for spills to the caller.
 * Each workspace that is made from them starts behind the one before. */
bool pages_init(tarn_backing *backing);

/* How much more the workspaces may map under `ulimit -v` and `-d`, or SIZE_MAX. */
size_t pages_addresses_left(void);

static inline bool pages_own(const void *data)
{
    return region_holds(&pages_region, data);
}

/* How much of a range of the workspace exists. Growth is promised before it is mapped, so this is
 * less than all when the kernel has refused. From then on, growth is mapped at once. */
static inline size_t pages_mapped(const void *data, size_t size)
{
    size_t offset = (size_t)((const char *)data - pages_region.base);
    return min_size(size, excess(LOAD(pages_region.size), offset));
}

/* For chores. The first gives pages back; the second says that they are about to leave. */
void pages_drop(void *data, size_t size);
void pages_recall_scout(const void *data, size_t size);

/* Remembers that the program changed these pages in a way that would harm their next owner. */
void pages_note_altered(const void *data, size_t size);

/* Whether these pages may be remapped elsewhere: they would take no such change along, and the
 * kernel has no reason to refuse a mapping. */
bool pages_may_move(const void *data, size_t size);

/* Undoes any such change, as the pages leave their owner. */
void pages_restore(void *data, size_t size);
