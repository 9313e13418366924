#include "vm/moves.h"

#include "router/pace.h"
#include "vm/deferred_syscalls.h"
#include "vm/numa.h"
#include "vm/vm.h"

/* Each moved chunk can become a mapping of its own, and a process may have some 65,000. */
#define LARGEST_WORKSPACE (16 * GIB)

/* An old kernel refuses every move, as any does for locked pages. Each refusal costs a fault. */
#define MOST_REFUSALS 8

static struct pace pace;
static unsigned refusals; /* in a row */

static bool allows(void *context)
{
    (void)context;
    return LOAD(refusals) < MOST_REFUSALS && LOAD(pages_region.size) <= LARGEST_WORKSPACE &&
           pages_may_move(NULL, 0) && pace_allows(&pace, sys_now());
}

static void remap(void *to, void *from, size_t size)
{
    pages_recall_scout(from, size);
    bool moved = pages_mapped(to, size) == size && pages_mapped(from, size) == size &&
                 region_move(to, from, size);
    STORE(refusals, moved ? 0 : refusals + 1);
    if (moved)
        nodes_note_move(to, from, size);
    else
        pages_drop(from, size);
}

static void move(void *context, void *to, void *from, size_t size)
{
    (void)context;
    pace_count_move(&pace);
    if (pages_may_move(from, size))
        chores_add_move(remap, to, from, size);
    else
        chores_add(pages_drop, from, size);
}

const struct mover MOVER = {allows, move};
