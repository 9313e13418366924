/* The one owner of the workspace's pages: whether each is mapped, huge, resident, altered by the
 * program or on which node is known here, and nothing else advises the kernel about them.
 *
 * The router says which pages it wants and gives back through `backing` and VM_MOVER. Those run
 * under the heap's lock, and defer their system calls. The structures in it are policy that only
 * answers questions, and the system is behind hooks, so all of it runs on fake pages too. */
#pragma once

#include "engine/numa.h"
#include "engine/reusing.h"
#include "router/pace.h"
#include "vm/altered_ranges.h"
#include "vm/deferred_syscalls.h"
#include "vm/long_lived_sites.h"
#include "vm/thp_probe.h"

/* It starts zeroed, and is too big to be cleared: most of it is never touched. */
struct vm {
    struct region region; /* grows under the deferred calls' lock */
    size_t huge_size;     /* constant, as are the next two; 0 if huge pages are not used */
    bool follows_nodes;
    tarn_backing backing; /* each workspace that is made from it starts behind the one before */

    /* Atomic. */
    bool may_be_refused;   /* growth; it is then mapped at once */
    unsigned failed_moves; /* in a row */
    size_t realloc_moves;

    /* Guarded by the heap's lock. */
    size_t promised; /* the size of the region once the deferred calls are made */
    struct ready_spill {
        void *data; /* what the router's next spill gets, if that is no bigger; or NULL */
        size_t size;
    } ready_spill;
    struct pace move_pace;
    struct altered_ranges altered;

    /* Each tells its own rules. */
    struct thp_probe probe;
    struct long_lived_sites long_lived;
    struct deferred_queue deferred;
    struct numa numa;
};

extern const struct mover VM_MOVER;

void vm_init(struct vm *vm, struct region region, size_t huge_size, bool follows_nodes);

static inline bool vm_holds(const struct vm *vm, const void *data)
{
    return region_holds(&vm->region, data);
}

/* How much of a range of the workspace exists. Growth is promised before it is mapped, so this is
 * less than all when the kernel has refused. */
static inline size_t vm_mapped(const struct vm *vm, const void *data, size_t size)
{
    size_t offset = (uintptr_t)data - (uintptr_t)vm->region.base;
    return min_size(size, excess(LOAD(vm->region.size), offset));
}

/* ---- Under the heap's lock ---- */

/* Undoes what is noted in `altered`, as the pages leave their owner. */
void vm_restore(struct vm *vm, void *data, size_t size);

/* Whether these pages may be remapped elsewhere: they would take no such change along, and the
 * kernel has no reason to refuse a mapping. */
bool vm_may_move(const struct vm *vm, const void *data, size_t size);

/* Frees the ready spill, if the router did not take it. */
void vm_drop_ready_spill(struct vm *vm);

const char *vm_check(const struct vm *vm);

/* ---- With or without it ---- */

/* How much more the workspaces may map under `ulimit -v` and `-d`, or SIZE_MAX. */
size_t vm_addresses_left(const struct vm *vm);

struct ready_spill vm_make_spill(struct vm *vm, size_t size, size_t alignment);

/* Faults pages in without changing them, so they may hold live buffers. */
void vm_populate(struct vm *vm, char *data, size_t size);

/* The rest is for pages that the caller owns. */

/* Trades them for fresh ones, which are small if `for_sparse_use`. Fails if they are locked. */
bool vm_discard(struct vm *vm, char *data, size_t size, bool for_sparse_use);

/* As region_move. */
bool vm_move(struct vm *vm, char *target, char *source, size_t size);

/* Drops those pages of a new buffer that would be better fresh: the remote ones, and all if it
 * `stays` for good. Leaves errno alone. */
void vm_adapt_to_owner(struct vm *vm, char *data, size_t size, bool stays);
