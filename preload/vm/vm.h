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
#include "vm/chunks.h"
#include "vm/deferred_syscalls.h"
#include "vm/long_lived_sites.h"
#include "vm/region.h"
#include "vm/reuse_audit.h"

/* It starts zeroed, and is too big to be cleared: most of it is never touched. */
struct vm {
    struct region region; /* grows under the deferred calls' lock */
    size_t huge_size;     /* constant, as are the next five; 0 if huge pages are not used */
    size_t chunk_size;
    bool bets_on_huge_pages; /* for fresh memory too, as --huge-pages always asks */
    bool follows_nodes;
    bool keeps_idle;      /* the user asked for that, so what was used only once stays too */
    tarn_backing backing; /* each workspace that is made from it starts behind the one before */

    /* Atomic. */
    bool may_be_refused;   /* growth; it is then mapped at once */
    unsigned failed_moves; /* in a row */
    size_t realloc_moves;
    bool has_many_mappings;
    bool keeps_pages; /* see vm_keep_pages */
    bool is_lazy;     /* see vm_set_lazy; written under the heap's lock */

    /* For vm_promote_some, which one thread calls at a time. */
    size_t next_to_promote; /* an offset */
    size_t promoted;        /* bytes */

    /* Guarded by the heap's lock. */
    size_t promised; /* the size of the region once the deferred calls are made */
    struct ready_spill {
        void *data; /* what the router's next spill gets, if that is no bigger; or NULL */
        size_t size;
    } ready_spill;
    struct pace move_pace;
    struct altered_ranges altered;
    struct reuse_audit audit;

    /* Each tells its own rules. */
    struct long_lived_sites long_lived;
    struct deferred_queue deferred;
    struct numa numa;
    struct chunk_state chunks[CHUNK_TABLE_LENGTH];
};

extern const struct mover VM_MOVER;

void vm_init(struct vm *vm, struct region region, size_t huge_size, bool bets_on_huge_pages,
             bool follows_nodes);

/* From now on an address keeps its page: none is moved or traded for a fresh one, and nothing is
 * spilled. The heap must also stop releasing. It may come before vm_init. */
static inline void vm_keep_pages(struct vm *vm)
{
    STORE(vm->keeps_pages, true);
}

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

/* Pages of the workspace go to a buffer. Those in `recycled`, which counts from `data`, have been
 * used before, and their contents no longer matter. */
void vm_lend(struct vm *vm, char *data, size_t size, struct extent recycled);

/* The same, but they are traded for fresh, small ones where that is allowed. */
void vm_lend_fresh(struct vm *vm, char *data, size_t size);

/* Pages leave a buffer, which may be a spill. That ends what the program did to them. */
void vm_take_back(struct vm *vm, char *data, size_t size);

/* While lazy, each chunk that no buffer uses is left for the kernel to take if it needs memory, as
 * it does at once when another process of the container grows. Until then, reuse costs no fault. */
void vm_set_lazy(struct vm *vm, bool is_lazy);

/* Drops each chunk that no buffer uses. The router still counts them as held. */
void vm_drop_free_chunks(struct vm *vm);

/* With the deferred calls' lock too. What is lent keeps the pages that it has after this. */
void vm_before_fork(struct vm *vm);

/* Whether these pages may be remapped elsewhere: they would take no such change along, and the
 * kernel has no reason to refuse a mapping. */
bool vm_may_move(const struct vm *vm, const void *data, size_t size);

/* Frees the ready spill, if the router did not take it. */
void vm_drop_ready_spill(struct vm *vm);

/* `lent` is the bytes that the routers have lent of their workspaces. */
const char *vm_check(const struct vm *vm, size_t lent);

/* ---- With or without it ---- */

/* How much more the workspaces may map under `ulimit -v` and `-d`, or SIZE_MAX. */
size_t vm_addresses_left(const struct vm *vm);

struct ready_spill vm_make_spill(struct vm *vm, size_t size, size_t alignment);

/* Looks for chunks to promote, for at most so long, and goes on from there the next time. It finds
 * those of buffers that are never freed, such as weights. Returns whether to go on soon: it found
 * some, and has not yet copied as much as the workspace holds. That bound is for programs whose
 * buffers come on fresh pages again and again. */
bool vm_promote_some(struct vm *vm, uint64_t duration);

/* Faults pages in without changing them, so they may hold live buffers. */
void vm_populate(struct vm *vm, char *data, size_t size);

/* The rest is for pages that the caller owns. */

/* Trades them for fresh ones, which are small if `for_sparse_use`. Fails if they are locked. */
bool vm_discard(struct vm *vm, char *data, size_t size, bool for_sparse_use);

/* Those that are missing will fault in small. `until_free`, none is promoted either. */
void vm_use_small_pages(struct vm *vm, const char *data, size_t size, bool until_free);

/* As region_move. */
bool vm_move(struct vm *vm, char *target, char *source, size_t size);

/* Drops those pages of a new buffer that would be better fresh: the remote ones, and all if it
 * `stays` for good. Leaves errno alone. */
void vm_adapt_to_owner(struct vm *vm, char *data, size_t size, bool stays);
