#include "vm/vm.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/check.h"

#define ADVICE_GUARD_REMOVE 103

/* Advice goes to whole chunks, which keeps the number of mappings low. */
#define SMALLEST_CHUNK (2 * MIB)

/* Under `ulimit -v`, addresses that the workspace keeps are lost to the program's other mappings.
 * So it takes only this fraction, and the rest spills. */
#define ADDRESS_LIMIT_SHARE 8

/* Each moved chunk can become a mapping of its own, and a process may have some 65,000. */
#define LARGEST_WORKSPACE_WITH_MOVES (16 * GIB)

/* An old kernel refuses every move, as any does for locked pages. Each refusal costs a fault. */
#define MOST_FAILED_MOVES 8

static size_t offset_of(const struct vm *vm, const void *data)
{
    return (uintptr_t)data - (uintptr_t)vm->region.base;
}

/* ---- What changes pages ---- */

static void use_small_pages(struct vm *vm, const char *data, size_t size)
{
    if (!vm_holds(vm, data))
        return;
    size_t chunk = max_size(vm->huge_size, SMALLEST_CHUNK);
    char *begin = vm->region.base + align_down(offset_of(vm, data), chunk);
    size_t whole = align_up((size_t)(data - begin) + size, chunk);
    vm->region.hooks->advise(begin, vm_mapped(vm, begin, whole), MADV_NOHUGEPAGE);
}

static void drop(struct vm *vm, char *data, size_t size)
{
    size = vm_mapped(vm, data, size);
    if (size == 0)
        return;
    thp_probe_withdraw(&vm->probe, data, size);
    /* Else the kernel would in time fill a partly released chunk up again. */
    if (vm->huge_size != 0 && (uintptr_t)data % vm->huge_size != 0)
        use_small_pages(vm, data, 1);
    if (vm->huge_size != 0 && (uintptr_t)(data + size) % vm->huge_size != 0)
        use_small_pages(vm, data + size - 1, 1);
    region_drop(&vm->region, data, size);
}

bool vm_discard(struct vm *vm, char *data, size_t size, bool for_sparse_use)
{
    thp_probe_withdraw(&vm->probe, data, size);
    /* Chunks that it shares with its neighbours stay as they are. */
    uintptr_t begin = align_up((uintptr_t)data, SMALLEST_CHUNK);
    uintptr_t end = align_down((uintptr_t)data + size, SMALLEST_CHUNK);
    if (for_sparse_use && begin < end)
        use_small_pages(vm, (char *)begin, end - begin);
    return vm->region.hooks->advise(data, size, MADV_DONTNEED);
}

bool vm_move(struct vm *vm, char *target, char *source, size_t size)
{
    thp_probe_withdraw(&vm->probe, source, size);
    bool moved = region_move(&vm->region, target, source, size);
    if (moved && vm->follows_nodes)
        numa_move(&vm->numa, offset_of(vm, target), offset_of(vm, source), size);
    return moved;
}

void vm_populate(struct vm *vm, char *data, size_t size)
{
    vm->region.hooks->populate(data, vm_mapped(vm, data, size));
}

void vm_adapt_to_owner(struct vm *vm, char *data, size_t size, bool stays)
{
    int saved = errno;
    size = align_down(size, vm->region.page_size);
    if (stays && vm->region.hooks->resident(data, size) >= size / 2)
        vm_discard(vm, data, size, true);
    if (vm->follows_nodes && size >= NUMA_CHUNK) {
        unsigned node = vm->region.hooks->numa_node();
        size_t end = offset_of(vm, data) + size;
        for (size_t at = align_up(end - size, NUMA_CHUNK); at + NUMA_CHUNK <= end; at += NUMA_CHUNK)
            if (numa_lend(&vm->numa, at, node))
                vm_discard(vm, vm->region.base + at, NUMA_CHUNK, false);
    }
    errno = saved;
}

size_t vm_addresses_left(const struct vm *vm)
{
    size_t limit = vm->region.hooks->address_limit();
    if (limit == SIZE_MAX)
        return SIZE_MAX;
    return align_down(excess(limit / ADDRESS_LIMIT_SHARE, LOAD(vm->region.size)), SMALLEST_CHUNK);
}

struct ready_spill vm_make_spill(struct vm *vm, size_t size, size_t alignment)
{
    /* The lock keeps a fork away, and shows a fork without handlers what it hit. */
    lock_take(&vm->deferred.lock);
    void *data = vm->region.hooks->spill(size, alignment);
    lock_drop(&vm->deferred.lock);
    return (struct ready_spill){data, size};
}

/* ---- The deferred calls ---- */

static void run_grow(struct vm *vm, const struct deferred_call *call)
{
    /* The program may have lowered its limit since it started. */
    if (call->size > vm_addresses_left(vm) ||
        !region_grow(&vm->region, offset_of(vm, call->data) + call->size))
        STORE(vm->may_be_refused, true);
}

static void run_prepare_sparse(struct vm *vm, const struct deferred_call *call)
{
    use_small_pages(vm, call->data, call->size);
}

static void run_prepare_dense(struct vm *vm, const struct deferred_call *call)
{
    if (vm_mapped(vm, call->data, call->size) != call->size)
        return;
    char *filled;
    size_t small = thp_probe_grow(&vm->probe, vm->region.hooks, call->data, call->size, &filled);
    if (filled != NULL)
        vm->region.hooks->advise(filled, vm->huge_size, MADV_HUGEPAGE);
    if (small != 0)
        use_small_pages(vm, call->data, small);
    if (small != call->size)
        vm->region.hooks->advise(call->data + small, call->size - small, MADV_HUGEPAGE);
}

static void run_drop(struct vm *vm, const struct deferred_call *call)
{
    drop(vm, call->data, call->size);
}

static void run_move(struct vm *vm, const struct deferred_call *call)
{
    bool moved = vm_mapped(vm, call->data, call->size) == call->size &&
                 vm_mapped(vm, call->from, call->size) == call->size &&
                 vm_move(vm, call->data, call->from, call->size);
    STORE(vm->failed_moves, moved ? 0 : vm->failed_moves + 1);
    if (!moved)
        drop(vm, call->from, call->size);
}

static void run_restore(struct vm *vm, const struct deferred_call *call)
{
    static const int undo[] = {MADV_DOFORK, MADV_KEEPONFORK, MADV_DODUMP, ADVICE_GUARD_REMOVE};
    bool is_spill = offset_of(vm, call->data) >= vm->region.range;
    size_t size = is_spill ? call->size : vm_mapped(vm, call->data, call->size);
    /* In a child, pages that were not to be inherited are missing altogether. */
    if (size != 0 && !vm->region.hooks->protect(call->data, size, PROT_READ | PROT_WRITE))
        region_drop(&vm->region, call->data, size);
    for (size_t index = 0; size != 0 && index < COUNT_OF(undo); index++)
        vm->region.hooks->advise(call->data, size, undo[index]);
}

static void run_unspill(struct vm *vm, const struct deferred_call *call)
{
    vm->region.hooks->unspill(call->data);
}

/* ---- Under the heap's lock ---- */

static void defer(struct vm *vm, deferred_function *run, void *data, size_t size)
{
    deferred_add(&vm->deferred, (struct deferred_call){run, vm, data, data, size});
}

static void *reserve(void *context, size_t *size)
{
    struct vm *vm = context;
    size_t start = align_up(vm->promised, max_size(vm->huge_size, vm->region.page_size));
    *size = min_size(*size, excess(vm->region.range, start));
    return vm->region.base + start;
}

static bool extend(void *context, void *data, size_t size)
{
    struct vm *vm = context;
    defer(vm, run_grow, data, size);
    if (LOAD(vm->may_be_refused)) {
        deferred_run_all(&vm->deferred);
        if (vm_mapped(vm, data, size) != size)
            return false;
    }
    vm->promised = max_size(vm->promised, offset_of(vm, data) + size);
    return true;
}

static void populate(void *vm, void *data, size_t size, bool dense)
{
    defer(vm, dense ? run_prepare_dense : run_prepare_sparse, data, size);
}

static void release(void *vm, void *data, size_t size)
{
    defer(vm, run_drop, data, size);
}

static void *spill(void *context, size_t size, size_t alignment)
{
    struct vm *vm = context;
    struct ready_spill ready = vm->ready_spill;
    if (ready.data == NULL || size > ready.size)
        return vm_make_spill(vm, size, alignment).data;
    vm->ready_spill.data = NULL;
    return ready.data;
}

static void unspill(void *vm, void *data, size_t size)
{
    defer(vm, run_unspill, data, size);
}

void vm_drop_ready_spill(struct vm *vm)
{
    if (vm->ready_spill.data != NULL)
        unspill(vm, vm->ready_spill.data, vm->ready_spill.size);
    vm->ready_spill.data = NULL;
}

bool vm_may_move(const struct vm *vm, const void *data, size_t size)
{
    return !altered_ranges_overlap(&vm->altered, data, size) && !LOAD(vm->may_be_refused);
}

static bool allows_moves(void *context)
{
    struct vm *vm = context;
    return LOAD(vm->failed_moves) < MOST_FAILED_MOVES && !LOAD(vm->may_be_refused) &&
           LOAD(vm->region.size) <= LARGEST_WORKSPACE_WITH_MOVES &&
           pace_allows(&vm->move_pace, vm->region.hooks->now());
}

static void move(void *context, void *to, void *from, size_t size)
{
    struct vm *vm = context;
    pace_count_move(&vm->move_pace);
    if (vm_may_move(vm, from, size))
        deferred_add(&vm->deferred, (struct deferred_call){run_move, vm, to, from, size});
    else
        release(vm, from, size);
}

const struct mover VM_MOVER = {allows_moves, move};

void vm_restore(struct vm *vm, void *data, size_t size)
{
    if (vm->altered.count == 0 || !altered_ranges_overlap(&vm->altered, data, size))
        return;
    altered_ranges_remove(&vm->altered, data, size);
    defer(vm, run_restore, data, size);
}

void vm_init(struct vm *vm, struct region region, size_t huge_size, bool follows_nodes)
{
    vm->region = region;
    vm->huge_size = huge_size;
    vm->follows_nodes = follows_nodes;
    vm->may_be_refused = vm_addresses_left(vm) != SIZE_MAX;
    vm->probe = (struct thp_probe){.huge_size = huge_size, .growth_since = THP_PROBE_SPACING / 2};
    vm->backing = (tarn_backing){.context = vm,
                                 .allocate = spill,
                                 .deallocate = unspill,
                                 .page_size = region.page_size,
                                 .huge_page_size = huge_size,
                                 .reserve = reserve,
                                 .extend = extend,
                                 .populate = populate,
                                 .release = release};
}

const char *vm_check(const struct vm *vm)
{
    uint64_t waiting = vm->deferred.added - LOAD(vm->deferred.done);
    const char *probe = LOAD(vm->probe.chunk);
    CHECK(waiting <= DEFERRED_QUEUE_LENGTH);
    CHECK(waiting != 0 || LOAD(vm->may_be_refused) || LOAD(vm->region.size) == vm->promised);
    CHECK(probe == NULL || (vm_holds(vm, probe) && (uintptr_t)probe % vm->huge_size == 0));
    CHECK(vm->ready_spill.data == NULL);
    return NULL;
}
