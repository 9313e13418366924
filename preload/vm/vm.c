#include "vm/vm.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/check.h"

/* Advice goes to whole chunks, which keeps the number of mappings low. */
#define PLAIN_CHUNK_SIZE (2 * MIB)
#define PAGE_COUNT_SHIFT 12 /* no system has smaller pages */

/* Under `ulimit -v`, addresses that the workspace keeps are lost to the program's other mappings.
 * So it takes only this fraction, and the rest spills. */
#define ADDRESS_LIMIT_SHARE 8

/* Each moved chunk can become a mapping of its own, and a process may have some 65,000. */
#define LARGEST_WORKSPACE_WITH_MOVES (16 * GIB)

/* From this size, glibc gives every buffer fresh pages, so doing the same is never slower. */
#define GLIBC_ALWAYS_MAPS (32 * MIB)

/* An old kernel refuses every move, as any does for locked pages. Each refusal costs a fault. */
#define MOST_FAILED_MOVES 8

static size_t offset_of(const struct vm *vm, const void *data)
{
    return (uintptr_t)data - (uintptr_t)vm->region.base;
}

static struct chunk_state *chunk_at(struct vm *vm, size_t offset)
{
    return &vm->chunks[(offset >> __builtin_ctzl(vm->chunk_size)) % CHUNK_TABLE_LENGTH];
}

/* ---- What changes pages ---- */

/* For every chunk that the range touches. */
static void set_page_size(struct vm *vm, const char *data, size_t size, bool is_huge)
{
    if (!vm_holds(vm, data))
        return;
    size_t begin = align_down(offset_of(vm, data), vm->chunk_size);
    size_t end = align_up(offset_of(vm, data) + size, vm->chunk_size);
    char *start = vm->region.base + begin;
    vm->region.hooks->advise(start, vm_mapped(vm, start, end - begin),
                             is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    for (size_t at = begin; at < end; at += vm->chunk_size) {
        if (is_huge || LOAD(chunk_at(vm, at)->pages) == CHUNK_HUGE)
            STORE(chunk_at(vm, at)->pages, is_huge ? CHUNK_HUGE : CHUNK_SMALL);
    }
}

/* Under the deferred calls' lock. A chunk that `is_unused` is cheaper to fault in anew than to
 * copy. Where the kernel cannot copy it now, it does so in its own time. */
static bool promote_if_full(struct vm *vm, size_t offset, bool is_unused)
{
    char *chunk = vm->region.base + offset;
    size_t size = vm->chunk_size;
    size_t least = size - size / CHUNK_UNTOUCHED_SHARE;
    if (LOAD(chunk_at(vm, offset)->pages) != CHUNK_SMALL || vm_mapped(vm, chunk, size) != size ||
        vm->region.hooks->resident(chunk, size) < least ||
        vm->region.hooks->owned(chunk, size) < least)
        return false;
    set_page_size(vm, chunk, size, true);
    if (!is_unused || !vm_discard(vm, chunk, size, false))
        vm->region.hooks->advise(chunk, size, ADVICE_COLLAPSE);
    return true;
}

bool vm_promote_some(struct vm *vm, uint64_t duration)
{
    size_t before = vm->promoted;
    uint64_t end = vm->region.hooks->now() + duration;
    size_t size = vm->huge_size != 0 ? LOAD(vm->region.size) : 0;
    for (size_t seen = 0; seen < size && vm->region.hooks->now() < end; seen += vm->chunk_size) {
        size_t offset = vm->next_to_promote < size ? vm->next_to_promote : 0;
        vm->next_to_promote = offset + vm->chunk_size;
        /* Copying a free chunk would take it back from the kernel. */
        const struct chunk_state *chunk = chunk_at(vm, offset);
        if (LOAD(chunk->pages) != CHUNK_SMALL || (LOAD(chunk->lent) == 0 && LOAD(vm->is_lazy)))
            continue;
        lock_take(&vm->deferred.lock);
        vm->promoted += promote_if_full(vm, offset, false) ? vm->chunk_size : 0;
        lock_drop(&vm->deferred.lock);
    }
    return vm->promoted != before && vm->promoted < size;
}

void vm_before_fork(struct vm *vm)
{
    for (size_t at = 0; vm->huge_size != 0 && at < vm->region.size; at += vm->chunk_size) {
        if (chunk_at(vm, at)->lent != 0)
            STORE(chunk_at(vm, at)->pages, CHUNK_KEPT);
    }
}

void vm_use_small_pages(struct vm *vm, const char *data, size_t size, bool until_free)
{
    size = vm_mapped(vm, data, size);
    if (vm->huge_size == 0 || size == 0)
        return;
    size_t end = offset_of(vm, data) + size;
    for (size_t at = align_down(end - size, vm->chunk_size); at < end; at += vm->chunk_size) {
        if (LOAD(chunk_at(vm, at)->pages) != CHUNK_SMALL)
            set_page_size(vm, vm->region.base + at, vm->chunk_size, false);
        if (until_free)
            STORE(chunk_at(vm, at)->pages, CHUNK_KEPT);
    }
}

/* The kernel keeps a huge page charged in full until it is split, which MADV_FREE does to one that
 * it covers in part. Small pages then keep the kernel from filling the chunk up again. */
static void split_ends(struct vm *vm, char *data, size_t size)
{
    size_t page = vm->region.page_size;
    char *ends[] = {data, data + size - page};
    for (size_t side = 0; side < COUNT_OF(ends); side++) {
        if (offset_of(vm, ends[side] + side * page) % vm->chunk_size == 0)
            continue;
        vm->region.hooks->advise(ends[side], page, MADV_FREE);
        set_page_size(vm, ends[side], page, false);
    }
}

static void drop(struct vm *vm, char *data, size_t size)
{
    size = vm_mapped(vm, data, size);
    if (size == 0)
        return;
    if (vm->huge_size != 0)
        split_ends(vm, data, size);
    region_drop(&vm->region, data, size);
}

bool vm_discard(struct vm *vm, char *data, size_t size, bool for_sparse_use)
{
    if (LOAD(vm->keeps_pages))
        return false;
    if (for_sparse_use) {
        split_ends(vm, data, size);
        set_page_size(vm, data, size, false);
    }
    return vm->region.hooks->advise(data, size, MADV_DONTNEED);
}

bool vm_move(struct vm *vm, char *target, char *source, size_t size)
{
    size_t to = offset_of(vm, target);
    size_t from = offset_of(vm, source);
    bool moved = region_move(&vm->region, target, source, size);
    bool is_aligned = moved && (to | from) % vm->chunk_size == 0;
    for (size_t at = 0; at < size; at += vm->chunk_size) {
        uint8_t pages = LOAD(chunk_at(vm, from + at)->pages);
        if (is_aligned || pages == CHUNK_KEPT)
            STORE(chunk_at(vm, to + at)->pages, pages);
    }
    if (moved && vm->follows_nodes)
        numa_move(&vm->numa, to, from, size);
    return moved;
}

void vm_populate(struct vm *vm, char *data, size_t size)
{
    size = vm_mapped(vm, data, size);
    if (vm->huge_size != 0 && size >= vm->chunk_size)
        set_page_size(vm, data, align_down(size, vm->chunk_size), true);
    vm->region.hooks->populate(data, size);
}

void vm_adapt_to_owner(struct vm *vm, char *data, size_t size, bool stays)
{
    int saved = errno;
    size = align_down(size, vm->region.page_size);
    if (stays)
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
    return align_down(excess(limit / ADDRESS_LIMIT_SHARE, LOAD(vm->region.size)), PLAIN_CHUNK_SIZE);
}

struct ready_spill vm_make_spill(struct vm *vm, size_t size, size_t alignment)
{
    if (LOAD(vm->keeps_pages))
        return (struct ready_spill){0};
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

static void run_use_small_pages(struct vm *vm, const struct deferred_call *call)
{
    set_page_size(vm, call->data, call->size, false);
}

static void run_use_huge_pages(struct vm *vm, const struct deferred_call *call)
{
    set_page_size(vm, call->data, call->size, true);
}

/* For every chunk that the range touches. The contents of the range do not matter. */
static void run_promote(struct vm *vm, const struct deferred_call *call)
{
    size_t begin = offset_of(vm, call->data);
    size_t end = begin + call->size;
    for (size_t at = align_down(begin, vm->chunk_size); at < end; at += vm->chunk_size)
        promote_if_full(vm, at, at >= begin && at + vm->chunk_size <= end);
}

/* What sparse owners leave behind would add up, as each touches other pages. */
static void run_drop_sparse(struct vm *vm, const struct deferred_call *call)
{
    size_t size = vm->chunk_size;
    char *end = call->data + vm_mapped(vm, call->data, call->size);
    for (char *chunk = call->data; chunk + size <= end; chunk += size) {
        if (LOAD(chunk_at(vm, offset_of(vm, chunk))->pages) != CHUNK_SMALL)
            continue;
        size_t resident = vm->region.hooks->resident(chunk, size);
        if (resident != 0 && resident < size - size / CHUNK_UNTOUCHED_SHARE)
            vm_discard(vm, chunk, size, false);
    }
}

static void run_refresh(struct vm *vm, const struct deferred_call *call)
{
    if (vm_mapped(vm, call->data, call->size) == call->size)
        vm_discard(vm, call->data, call->size, vm->huge_size != 0);
}

static void run_offer(struct vm *vm, const struct deferred_call *call)
{
    vm->region.hooks->advise(call->data, vm_mapped(vm, call->data, call->size), MADV_FREE);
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
    if (size == 0)
        return;
    /* A new mapping ends locks, keys and bindings too, and leaves a pipe the pages that it has. */
    if (!LOAD(vm->keeps_pages) && region_replace(&vm->region, call->data, size)) {
        set_page_size(vm, call->data, size, false);
        return;
    }
    /* In a child, pages that were not to be inherited are missing altogether. */
    if (!vm->region.hooks->protect(call->data, size, PROT_READ | PROT_WRITE))
        region_drop(&vm->region, call->data, size);
    for (size_t index = 0; index < COUNT_OF(undo); index++)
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

static void defer_optional(struct vm *vm, deferred_function *run, struct extent range)
{
    char *data = vm->region.base + range.offset;
    if (range.size != 0)
        deferred_add_optional(&vm->deferred,
                              (struct deferred_call){run, vm, data, data, range.size});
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

static void forget_looks(struct vm *vm, const void *data, size_t size)
{
    size_t end = offset_of(vm, data) + size;
    for (size_t at = align_down(end - size, vm->chunk_size); at < end; at += vm->chunk_size)
        chunk_at(vm, at)->wait = chunk_at(vm, at)->backoff = 0;
}

static void populate(void *context, void *data, size_t size, bool dense)
{
    struct vm *vm = context;
    forget_looks(vm, data, size);
    defer(vm, dense && vm->bets_on_huge_pages ? run_use_huge_pages : run_use_small_pages, data,
          size);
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
    return !altered_ranges_overlap(&vm->altered, data, size) && !LOAD(vm->may_be_refused) &&
           !LOAD(vm->keeps_pages);
}

static bool allows_moves(void *context)
{
    struct vm *vm = context;
    return LOAD(vm->failed_moves) < MOST_FAILED_MOVES && vm_may_move(vm, NULL, 0) &&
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

/* A call for each chunk of a big buffer would fill the queue, which then runs under the lock. */
static void add_to_hull(struct extent *hull, size_t begin, size_t end)
{
    if (hull->size == 0)
        hull->offset = begin;
    hull->size = end - hull->offset;
}

void vm_lend(struct vm *vm, char *data, size_t size, struct extent recycled)
{
    size_t begin = offset_of(vm, data);
    size_t recycled_end = begin + recycled.offset + recycled.size;
    struct extent due = {0};
    for (size_t at = begin, end; at < begin + size; at = end) {
        struct chunk_state *chunk = chunk_at(vm, at);
        end = min_size(align_up(at + 1, vm->chunk_size), begin + size);
        STORE(chunk->lent, chunk->lent + (uint32_t)((end - at) >> PAGE_COUNT_SHIFT));
        if (vm->huge_size != 0 && at >= begin + recycled.offset && end <= recycled_end &&
            chunk_is_due(chunk))
            add_to_hull(&due, at, end);
    }
    if (due.size != 0)
        defer(vm, run_promote, vm->region.base + due.offset, due.size);
}

void vm_lend_fresh(struct vm *vm, char *data, size_t size)
{
    vm_lend(vm, data, size, (struct extent){0});
    forget_looks(vm, data, size);
    defer(vm, run_refresh, data, size);
}

/* For those chunks that the range touches and no buffer uses. */
static void give_free_chunks(struct vm *vm, deferred_function *how, size_t begin, size_t end)
{
    size_t run = begin = align_down(begin, vm->chunk_size);
    for (size_t at = begin; run < end; at += vm->chunk_size) {
        if (at < end && chunk_at(vm, at)->lent == 0)
            continue;
        if (at != run && !LOAD(vm->keeps_pages))
            defer(vm, how, vm->region.base + run, at - run);
        run = at + vm->chunk_size;
    }
}

void vm_take_back(struct vm *vm, char *data, size_t size)
{
    if (vm->altered.count != 0 && altered_ranges_overlap(&vm->altered, data, size)) {
        altered_ranges_remove(&vm->altered, data, size);
        defer(vm, run_restore, data, size);
    }
    size_t begin = offset_of(vm, data);
    if (begin >= vm->promised)
        return;
    struct extent due = {0};
    for (size_t at = begin, end; at < begin + size; at = end) {
        struct chunk_state *chunk = chunk_at(vm, at);
        end = min_size(align_up(at + 1, vm->chunk_size), begin + size);
        STORE(chunk->lent, chunk->lent - (uint32_t)((end - at) >> PAGE_COUNT_SHIFT));
        if (chunk->lent == 0 && LOAD(chunk->pages) == CHUNK_KEPT)
            STORE(chunk->pages, CHUNK_SMALL);
        /* Promotion drops a free chunk, so what is used only once does not stay. */
        if (chunk->lent == 0 && vm->huge_size != 0 && !vm->keeps_idle && chunk_is_due(chunk))
            add_to_hull(&due, align_down(at, vm->chunk_size), align_up(end, vm->chunk_size));
    }
    defer_optional(vm, run_promote, due);
    size_t first_whole = align_up(begin, vm->chunk_size);
    if (size >= GLIBC_ALWAYS_MAPS)
        defer_optional(vm, run_drop_sparse,
                       (struct extent){first_whole, excess(begin + size, first_whole)});
    if (vm->is_lazy)
        give_free_chunks(vm, run_offer, begin, begin + size);
}

void vm_set_lazy(struct vm *vm, bool is_lazy)
{
    if (is_lazy && !vm->is_lazy)
        give_free_chunks(vm, run_offer, 0, vm->promised);
    STORE(vm->is_lazy, is_lazy);
}

void vm_drop_free_chunks(struct vm *vm)
{
    give_free_chunks(vm, run_drop, 0, vm->promised);
}

void vm_init(struct vm *vm, struct region region, size_t huge_size, bool bets_on_huge_pages,
             bool follows_nodes)
{
    vm->region = region;
    vm->huge_size = huge_size;
    vm->follows_nodes = follows_nodes;
    vm->may_be_refused = vm_addresses_left(vm) != SIZE_MAX;
    vm->chunk_size = huge_size != 0 ? huge_size : PLAIN_CHUNK_SIZE;
    vm->bets_on_huge_pages = bets_on_huge_pages;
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

const char *vm_check(const struct vm *vm, size_t lent)
{
    uint64_t waiting = vm->deferred.added - LOAD(vm->deferred.done);
    CHECK(waiting <= DEFERRED_QUEUE_LENGTH);
    CHECK(waiting != 0 || LOAD(vm->may_be_refused) || LOAD(vm->region.size) == vm->promised);
    uint64_t counted = 0;
    for (size_t at = 0; at < vm->promised && at / vm->chunk_size < CHUNK_TABLE_LENGTH;
         at += vm->chunk_size)
        counted += vm->chunks[at / vm->chunk_size].lent;
    CHECK(counted << PAGE_COUNT_SHIFT == lent);
    CHECK(vm->ready_spill.data == NULL);
    return NULL;
}
