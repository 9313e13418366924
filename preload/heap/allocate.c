#include "heap/allocate.h"

#include <stdlib.h>

#include "heap/small_cache.h"
#include "os/log.h"
#include "stack/watchers.h"
#include "trace/recorder.h"
#include "trace/trace.h"
#include "vm/zero_and_copy.h"

#define HANDLER_PATIENCE (100 * NS_PER_MS)

static size_t footprint_of(const struct heap *heap)
{
    return heap->backend->counters->of[COUNTER_FOOTPRINT_BYTES];
}

/* Field by field, as most of a type is never read. */
static void describe(const struct heap *heap, struct request *request, size_t size,
                     size_t alignment, unsigned flags)
{
    type_init_bytes(&request->type, size, alignment > heap->vm.region.page_size ? alignment : 0);
    request->alignment = alignment;
    request->flags = flags;
    request->late_type = NULL;
    request->from = request->prepared.data = NULL;
    request->is_cacheable = request->only_if_warm = false;
}

/* ---- Under the lock ---- */

NOINLINE void record_get(const struct heap *heap, const struct request *request,
                         const struct lease *lease, size_t fresh)
{
    size_t offset =
        lease->span != 0 ? (size_t)(lease->data - heap->backend->router->workspace.base) : 0;
    recorder_allocation(&(struct allocation){
        .key = {DOMAIN_OF_BUFFERS, (uintptr_t)lease->data},
        .size = request->type.size,
        .stack = request->stack,
        .type = &request->type,
        .routing = {lease->route, offset / heap->vm.region.page_size, request->flags | lease->flags,
                    fresh, request->from, request->late_type},
    });
}

INLINED void note_get(struct heap *heap, const struct request *request, struct lease *lease,
                      size_t footprint_before)
{
    size_t fresh = footprint_of(heap) - footprint_before;
    deferred_await(&heap->vm.deferred, lease->data, lease->span);
    if (heap->is_traced)
        record_get(heap, request, lease, fresh);
    /* Until the workspace is of some size, it has nothing to give back. */
    const struct router *router = heap->backend->router;
    if (fresh != 0 && router != NULL && router->workspace.pages.held > ROUTER_IDLE_WORTH_A_THREAD)
        lease->growth = fresh;
}

/* What lies in private caches is free space too, and does not count as live. It is fetched only if
 * that makes a difference to a peak. */
static bool get_beside_spares(struct heap *heap, struct request *request, struct lease *lease)
{
    struct backend *backend = heap->backend;
    const uint64_t *counters = backend->counters->of;
    size_t size = request->type.size;
    if (request->from != NULL)
        return false;
    if (request->is_cacheable)
        private_cache_note_miss(heap, size);
    request->only_if_warm = !private_caches_may_keep_spares(heap, size);
    bool is_served = (!request->only_if_warm ||
                      counters[COUNTER_LIVE_BYTES] + size <= counters[COUNTER_PEAK_LIVE_BYTES]) &&
                     backend->calls->get(backend, request, lease);
    request->only_if_warm = false;
    return is_served;
}

static bool ask_backend(struct heap *heap, struct request *request, struct lease *lease)
{
    bool are_open = private_caches_are_open(&heap->private_caches);
    bool keeps_spares = are_open && get_beside_spares(heap, request, lease);
    if (are_open && !keeps_spares)
        private_caches_flush(heap, false);
    if (!keeps_spares && !heap->backend->calls->get(heap->backend, request, lease))
        return false;
    private_caches_note_get(heap, !keeps_spares);
    return true;
}

INLINED void get_locked(struct heap *heap, struct request *request, struct lease *lease)
{
    size_t footprint = footprint_of(heap);
    *lease = (struct lease){0};
    if (!ask_backend(heap, request, lease)) {
        /* The attempt emptied the pool, as does a tick, which a replay can repeat. */
        heap_tick_locked(heap);
        return;
    }
    if (lease->span == 0)
        external_filter_count(&heap->externals, lease->data, 1);
    else if (request->is_cacheable && lease->is_cacheable && heap->caches.are_on)
        size_cache_add(&heap->sizes, lease->data, request->type.size);
    note_get(heap, request, lease, footprint);
}

/* The backend would take a spare for a live buffer, and has another size for a lent one. */
static void flush_if_cached(struct heap *heap, const void *data)
{
    uint64_t entry = size_cache_find(&heap->sizes, data);
    if (entry_is_private(entry))
        private_cache_let_go(heap, entry);
}

/* For a pointer that is no live buffer: whether it once was. */
static bool was_freed(struct heap *heap, const void *data)
{
    const struct backend *backend = heap->backend;
    return (backend->calls->was_freed != NULL && backend->calls->was_freed(backend, data)) ||
           external_filter_was_freed(&heap->externals, data);
}

/* ---- Around it ---- */

__attribute__((noreturn)) static void refuse(struct heap *heap, const void *data,
                                             enum heap_call call, bool is_freed)
{
    static const char *const names[] = {"free", "realloc", "malloc_usable_size"};
    /* A handler for the abort may well allocate. */
    heap_leave(heap);
    if (call == CALL_FREE && is_freed)
        die("double free of the buffer at %p", data);
    die("invalid %s of %p, which %s", names[call], data,
        is_freed ? "was already freed" : "is not the start of a buffer");
}

static void reclaim(struct heap *heap, void *data, const struct stack *stack)
{
    heap_begin(heap, false);
    flush_if_cached(heap, data);
    size_cache_remove(&heap->sizes, data);
    if (heap->sharer.note_free != NULL)
        heap->sharer.note_free(data);
    size_t footprint = footprint_of(heap);
    enum reclaim_result result = heap->backend->calls->reclaim(heap->backend, data, stack);
    bool is_freed = result == RECLAIM_UNKNOWN && was_freed(heap, data);
    if (result != RECLAIM_UNKNOWN && !vm_holds(&heap->vm, data))
        external_filter_remove(&heap->externals, data);
    if (heap->is_traced)
        recorder_free((struct allocation_id){DOMAIN_OF_BUFFERS, (uintptr_t)data}, stack,
                      footprint - footprint_of(heap), false);
    if (heap->options->decay == 0 && !LOAD(heap->vm.keeps_pages))
        heap_tick_locked(heap);
    private_caches_consider_caller(heap);
    heap_end(heap);
    if (result == RECLAIM_UNKNOWN)
        refuse(heap, data, CALL_FREE, is_freed);
    if (result == RECLAIM_CORRUPT) {
        heap_leave(heap);
        abort();
    }
}

static bool was_refused(const struct heap *heap, const struct lease *lease)
{
    return vm_mapped(&heap->vm, lease->data, lease->span) != lease->span;
}

/* The kernel has refused pages that the router counts as its own, and that are free again. */
static void forget_refused(struct heap *heap)
{
    const char *workspace = heap->backend->router->workspace.base;
    heap_begin(heap, false);
    heap_release_locked(heap, RELEASE_TRIM, vm_mapped(&heap->vm, workspace, SIZE_CEILING) + 1,
                        NULL);
    heap_end(heap);
}

/* Takes the buffer back if it has no pages. */
static bool undo_if_refused(struct heap *heap, struct lease *lease, const struct stack *stack)
{
    if (!was_refused(heap, lease))
        return false;
    reclaim(heap, lease->data, stack);
    forget_refused(heap);
    *lease = (struct lease){.plan_matched = lease->plan_matched};
    return true;
}

static void warm_reserve(struct heap *heap)
{
    size_t allowed = pressure_room(&heap->pressure);
    heap_begin(heap, false);
    size_t footprint = footprint_of(heap);
    char *start = heap->backend->router->workspace.base;
    size_t size = router_warm(heap->backend->router, allowed);
    if (heap->is_traced)
        recorder_event((struct record){.kind = RECORD_WARM,
                                       .warm = {0, allowed, footprint_of(heap) - footprint}},
                       NULL);
    deferred_await(&heap->vm.deferred, start, size);
    heap_end(heap);
    if (size != 0)
        vm_populate(&heap->vm, start, size);
}

/* Runs before the new pages are touched. */
INLINED void follow_up(struct heap *heap, const struct lease *lease)
{
    if (lease->growth != 0 && heap_check_pressure(heap, lease->growth, false))
        small_caches_empty();
    if (lease->plan_matched)
        warm_reserve(heap);
}

static bool find_late_type(const struct heap *heap, const struct request *request,
                           struct tarn_type *type)
{
    return request->stack != NULL && request->stack->count != 0 && heap->is_traced &&
           request->type.kind == TARN_KIND_BYTES && recorder_is_on() &&
           watchers_find_type(request->stack, request->type.size, type);
}

void *heap_get_slowly(struct heap *heap, size_t size, size_t alignment, bool zeroed,
                      const struct tarn_type *type)
{
    if (size > heap->largest_request || alignment > heap->largest_request || !heap_enter(heap))
        return NULL;
    struct request request;
    describe(heap, &request, size, alignment, zeroed ? GET_ZEROED : 0);
    request.is_cacheable = type == NULL && request.type.alignment == 0;
    if (type != NULL) {
        size_t extra_alignment = request.type.alignment;
        request.type = *type;
        request.type.size = size;
        request.type.alignment = extra_alignment;
    }
    struct stack storage;
    struct tarn_type late_type;
    request.stack = heap_unwind(heap, &storage);
    request.late_type = find_late_type(heap, &request, &late_type) ? &late_type : NULL;

    struct lease lease;
    /* After a refusal, the router knows better and spills. */
    for (int tries = 0; tries < 2; tries++, request.prepared.data = NULL) {
        if (heap->backend->calls->prepare != NULL)
            heap->backend->calls->prepare(heap->backend, &request);
        heap_begin(heap, true);
        get_locked(heap, &request, &lease);
        private_caches_consider_caller(heap);
        heap_end(heap);
        if (!undo_if_refused(heap, &lease, request.stack))
            break;
    }
    follow_up(heap, &lease);
    struct extent dirty = lease.dirty;
    if (zeroed && dirty.size != 0)
        vm_zero(&heap->vm, lease.data + dirty.offset, dirty.size);
    heap_leave(heap);
    return lease.data;
}

void heap_free_slowly(struct heap *heap, void *data)
{
    /* From a signal handler that interrupted tarn, leaking is the safe thing to do. */
    if (!heap_enter(heap))
        return;
    if (heap->is_traced)
        trace_before_free((struct allocation_id){DOMAIN_OF_BUFFERS, (uintptr_t)data});
    struct stack storage;
    reclaim(heap, data, heap_unwind(heap, &storage));
    if (heap->backend->owner != NULL)
        heap->backend->owner->free(data);
    heap_leave(heap);
}

/* A signal handler has interrupted tarn. If the lock stays taken, its holder is this very thread,
 * or waits for a lock that this thread holds; either way it changes nothing meanwhile. */
static size_t size_from_handler(struct heap *heap, const void *data)
{
    bool was_locked = heap_thread.has_lock;
    for (uint64_t until = sys_now() + HANDLER_PATIENCE;
         !was_locked && !heap_try_lock(heap) && reentry_is_inside != REENTRY_STUCK;
         syscall(SYS_sched_yield))
        reentry_is_inside = sys_now() < until ? reentry_is_inside : REENTRY_STUCK;
    size_t size = heap->backend->calls->size_of(heap->backend, data);
    if (!was_locked && heap_thread.has_lock)
        heap_unlock(heap);
    return size;
}

size_t heap_size(struct heap *heap, const void *data, enum heap_call call)
{
    uint64_t entry = size_cache_find(&heap->sizes, data);
    if (entry_is_live(entry))
        return entry_size(entry);
    size_t lent = entry_is_private(entry) ? private_cache_size_of(heap, data, entry) : 0;
    if (lent != 0)
        return lent;
    if (!heap_enter(heap))
        return size_from_handler(heap, data);
    heap_lock(heap);
    bool is_cached = (size_cache_find(&heap->sizes, data) & ENTRY_CACHED) != 0;
    size_t size = is_cached ? 0 : heap->backend->calls->size_of(heap->backend, data);
    bool is_freed = size == 0 && (is_cached || was_freed(heap, data));
    heap_unlock(heap);
    if (is_freed || (size == 0 && vm_holds(&heap->vm, data)))
        refuse(heap, data, call, is_freed);
    heap_leave(heap);
    return size;
}

/* Once the other allocator has the block back, another thread may get its address. So it leaves the
 * books first, and returns to them if the realloc fails. */
static void *resize_block(struct heap *heap, void *data, size_t old_size, struct request *request)
{
    reclaim(heap, data, request->stack);
    void *moved = heap->backend->owner->realloc(data, request->type.size);
    if (moved == NULL)
        describe(heap, request, old_size, 1, GET_RESIZED);
    request->prepared.data = moved != NULL ? moved : data;
    heap_begin(heap, true);
    get_locked(heap, request, &(struct lease){0});
    heap_end(heap);
    return moved;
}

static struct lease resize_or_get(struct heap *heap, void *data, bool grows,
                                  struct request *request)
{
    struct backend *backend = heap->backend;
    struct lease lease;
    request->from = data;
    heap_begin(heap, true);
    flush_if_cached(heap, data);
    size_cache_remove(&heap->sizes, data);
    if (grows)
        thread_caches_flush_all(heap, false);
    size_t footprint = footprint_of(heap);
    bool has_views = heap->sharer.note_resize != NULL && heap->sharer.note_resize(data);
    if (!has_views && backend->calls->resize != NULL &&
        backend->calls->resize(backend, request, &lease)) {
        if (heap->is_traced)
            recorder_free((struct allocation_id){DOMAIN_OF_BUFFERS, (uintptr_t)data},
                          request->stack, 0, true);
        lease.flags |= GET_IN_PLACE;
        note_get(heap, request, &lease, footprint);
    } else {
        get_locked(heap, request, &lease);
        lease.may_move_pages &= !has_views;
    }
    heap_end(heap);
    return lease;
}

static void *resize_buffer(struct heap *heap, void *data, size_t old_size, struct request *request)
{
    size_t size = request->type.size;
    struct lease lease = resize_or_get(heap, data, old_size < size, request);
    if (lease.data == data && was_refused(heap, &lease)) {
        describe(heap, request, old_size, 1, GET_RESIZED);
        char *shrunk = resize_or_get(heap, data, false, request).data;
        if (shrunk != NULL && shrunk != data) /* no metadata was left to shrink it */
            reclaim(heap, shrunk, request->stack);
        forget_refused(heap);
        return NULL;
    }
    undo_if_refused(heap, &lease, request->stack);
    follow_up(heap, &lease);

    if (lease.data != NULL && lease.data != data) {
        vm_copy(&heap->vm, lease.data, lease.dirty, data, min_size(old_size, size),
                lease.may_move_pages);
        reclaim(heap, data, request->stack);
    }
    return lease.data;
}

void *heap_resize(struct heap *heap, void *data, size_t old_size, size_t size)
{
    if (size > heap->largest_request || !heap_enter(heap))
        return NULL;
    long_lived_note_free(&heap->vm.long_lived, data);
    struct stack storage;
    struct request request;
    describe(heap, &request, size, 1, GET_RESIZED);
    request.stack = heap_unwind(heap, &storage);
    void *result = heap->backend->owner != NULL ? resize_block(heap, data, old_size, &request)
                                                : resize_buffer(heap, data, old_size, &request);
    heap_leave(heap);
    return sharer_hand_out(&heap->sharer, result, size);
}
