#include "heap/state.h"

#include <stdlib.h>

#include "backends/guard.h"
#include "heap/decay.h"
#include "heap/front.h"
#include "heap/pressure.h"
#include "heap/size_cache.h"
#include "heap/thread_cache.h"
#include "os/log.h"
#include "process/fast_path.h"
#include "process/settings.h"
#include "stack/watchers.h"
#include "trace/recorder.h"
#include "vm/deferred_syscalls.h"
#include "vm/jemalloc.h"
#include "vm/zero_and_copy.h"

#define HANDLER_PATIENCE (100 * NS_PER_MS)

THREAD_LOCAL struct tarn_type type_hint;

struct request {
    struct tarn_type type;
    size_t alignment;
    unsigned flags; /* enum get_flag */
    const struct stack *stack;
    const struct tarn_type *late_type; /* for the recording alone, or NULL */
    const struct buffer *from; /* the one that a realloc leaves, if it is this process's own */
    void *observed;            /* the next allocator's block */
    bool is_plain;             /* any buffer of its size would do */
};

/* What is left to do for a get once the lock is dropped. */
struct outcome {
    char *data;
    size_t span; /* 0 for a spill */
    struct extent dirty;
    size_t growth; /* of the footprint, once that is big enough to matter to a cgroup */
    bool plan_matched;
    bool may_move_pages; /* from the buffer that a realloc leaves */
};

static size_t page_size(void)
{
    return LOAD(heap_current)->router.workspace.granule;
}

static void describe(struct request *request, size_t size, size_t alignment)
{
    request->alignment = alignment;
    request->is_plain = false;
    type_init_bytes(&request->type, size, alignment > page_size() ? alignment : 0);
}

static void apply_pending_type(struct tarn_type *type, const struct tarn_type *pending)
{
    struct tarn_type bytes = {.size = type->size, .alignment = type->alignment};
    *type = *pending;
    type->size = bytes.size;
    type->alignment = bytes.alignment;
}

static size_t footprint_of(const struct router *router)
{
    return router->counters.of[COUNTER_FOOTPRINT_BYTES];
}

/* Pages that were never lent are zero, though a huge page may have made them held. That holds only
 * until pages move, since a moved huge page brings its contents along. */
static struct extent note_lent(const struct grant *grant, size_t span)
{
    struct extent dirty = grant->dirty;
    uintptr_t begin = (uintptr_t)grant->buffer->data;
    if (span == 0 || begin + span <= heap_current->lent_end)
        return dirty;
    if (heap_current->router.workspace.moved == 0)
        dirty.size = min_size(dirty.size, excess(heap_current->lent_end, begin + dirty.offset));
    heap_current->lent_end = begin + span;
    return dirty;
}

INLINED struct outcome note_get(const struct request *request, const struct grant *grant,
                                size_t footprint_before)
{
    struct router *router = &heap_current->router;
    size_t fresh = footprint_of(router) - footprint_before;
    size_t span = grant->buffer->spilled ? 0 : grant->buffer->span;
    chores_await(grant->buffer->data, span);
    if (settings.options.record != NULL)
        recorder_get(router, grant, request->flags, request->from, fresh, request->stack);
    if (request->late_type != NULL)
        recorder_retype(grant->buffer, request->late_type);
    return (struct outcome){
        .data = grant->buffer->data,
        .span = span,
        .dirty = note_lent(grant, span),
        .growth = router->workspace.pages.held > DECAY_WORTHWHILE ? fresh : 0,
        .plan_matched = router->plan_stage == PLAN_MATCHED,
    };
}

/* What lies on other threads' shelves is free space too, and does not count as live. It is fetched
 * only if that makes a difference to a peak. */
static bool ask_router(const struct request *request, struct grant *grant)
{
    struct router *router = &heap_current->router;
    bool zeroed = (request->flags & GET_ZEROED) != 0;
    if (shelves_are_open()) {
        const uint64_t *counters = router->counters.of;
        size_t below_peak = counters[COUNTER_PEAK_LIVE_BYTES] - counters[COUNTER_LIVE_BYTES];
        router->workspace.stays_warm = true;
        bool is_served = request->from == NULL && request->type.size <= below_peak &&
                         router_get(router, &request->type, zeroed, NULL, grant);
        router->workspace.stays_warm = false;
        if (is_served)
            return true;
        shelves_empty_all();
    }
    return router_get(router, &request->type, zeroed, request->from, grant);
}

INLINED struct outcome get_locked(const struct request *request, struct offer offer)
{
    struct router *router = &heap_current->router;
    size_t footprint = footprint_of(router);
    if (settings.options.guard)
        offer.data = guard_get(request->type.size, request->alignment, request->stack);
    else if (settings.options.observe)
        offer.data = request->observed;
    heap_offer = offer;
    struct grant grant;
    bool is_granted = ask_router(request, &grant);
    if (offer.size != 0 && heap_offer.data != NULL)
        jemalloc_unspill(offer.data, offer.size);
    heap_offer.data = NULL;
    if (!is_granted) {
        if (settings.options.guard && offer.data != NULL)
            guard_free(offer.data, request->stack);
        /* The attempt emptied the pool, as does a tick, which a replay can repeat. */
        heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
        return (struct outcome){0};
    }
    if (request->is_plain)
        shelves_admit(grant.buffer);
    if (grant.buffer->spilled) {
        strays_add(grant.buffer->data);
        heap_watch_all_pointers();
    }
    return note_get(request, &grant, footprint);
}

static void warm_reserve(void)
{
    size_t allowed = pressure_room();
    heap_begin();
    struct router *router = &heap_current->router;
    size_t footprint = footprint_of(router);
    size_t size = router_warm(router, allowed);
    char *base = router->workspace.base;
    recorder_warm(allowed, footprint_of(router) - footprint);
    chores_await(base, size);
    heap_end();
    if (size != 0)
        contents_touch(base, pages_mapped(base, size));
}

/* Runs before the new pages are touched. */
INLINED void follow_up(const struct outcome *outcome)
{
    size_t shortfall = outcome->growth == 0 ? 0 : pressure_shortfall(outcome->growth, false);
    if (shortfall != 0) {
        heap_begin();
        heap_release_locked(RELEASE_PRESSURE, shortfall, NULL);
        heap_end();
    }
    if (outcome->plan_matched)
        warm_reserve();
}

/* Makes the spill before the lock, if what is lent leaves no doubt. A stale reading is harmless. */
static struct offer spill_ahead(const struct request *request)
{
    const struct router *router = &LOAD(heap_current)->router;
    size_t span = align_up(request->type.size, page_size());
    if (LOAD(router->lent) + span <= LOAD(router->workspace.limit) || settings.plan != NULL ||
        settings.options.guard || settings.options.observe)
        return (struct offer){0};
    return (struct offer){jemalloc_spill(span, max_size(request->alignment, page_size())), span};
}

static bool was_refused(const struct outcome *outcome)
{
    return pages_mapped(outcome->data, outcome->span) != outcome->span;
}

/* The kernel has refused pages that the router counts as its own, and that are free again. */
static void forget_refused(void)
{
    heap_begin();
    const struct reusing *workspace = &heap_current->router.workspace;
    heap_release_locked(RELEASE_TRIM, pages_mapped(workspace->base, workspace->capacity) + 1, NULL);
    heap_end();
}

static bool reclaim(void *data, const struct stack *stack);

/* Takes the buffer back if it has no pages. */
static bool undo_if_refused(struct outcome *outcome, const struct stack *stack)
{
    if (!was_refused(outcome))
        return false;
    reclaim(outcome->data, stack);
    forget_refused();
    *outcome = (struct outcome){.plan_matched = outcome->plan_matched};
    return true;
}

INLINED struct outcome get(const struct request *request)
{
    struct outcome outcome;
    /* After a refusal, the router knows better and spills. */
    for (int tries = 0; tries < 2; tries++) {
        struct offer offer = spill_ahead(request);
        heap_begin_get();
        outcome = get_locked(request, offer);
        heap_self.starts_decay |= shelves_relieve();
        heap_end();
        if (!undo_if_refused(&outcome, request->stack))
            break;
    }
    follow_up(&outcome);
    return outcome;
}

static void *take_from_next(size_t size, size_t alignment, bool zeroed)
{
    if (alignment != 1)
        return fast_path.next.memalign(alignment, size);
    return zeroed ? fast_path.next.calloc(1, size) : fast_path.next.malloc(size);
}

static bool find_late_type(const struct request *request, struct tarn_type *type)
{
    return request->stack != NULL && request->stack->count != 0 &&
           request->type.kind == TARN_KIND_BYTES && recorder_is_on() &&
           watchers_find_type(request->stack, request->type.size, type);
}

void *heap_get_from_router(size_t size, size_t alignment, bool zeroed, const struct tarn_type *type)
{
    if (size > heap_largest_request || alignment > heap_largest_request || !heap_enter())
        return NULL;
    struct stack storage;
    struct request request;
    describe(&request, size, alignment);
    if (type != NULL)
        apply_pending_type(&request.type, type);
    request.is_plain = type == NULL && request.type.alignment == 0;
    request.flags = zeroed ? GET_ZEROED : 0;
    request.stack = heap_unwind(&storage);
    struct tarn_type late_type;
    request.late_type = find_late_type(&request, &late_type) ? &late_type : NULL;
    request.from = NULL;
    request.observed = settings.options.observe ? take_from_next(size, alignment, zeroed) : NULL;

    struct outcome outcome = get(&request);
    if (zeroed && outcome.dirty.size != 0)
        contents_zero(outcome.data + outcome.dirty.offset, outcome.dirty.size);
    heap_leave();
    return request.observed != NULL ? request.observed : outcome.data;
}

void *heap_get(size_t size, size_t alignment, bool zeroed)
{
    return heap_get_inline(size, alignment, zeroed);
}

static struct buffer *find_in_routers(const void *data, struct generation **owner)
{
    for (*owner = heap_current; *owner != NULL; *owner = (*owner)->parent) {
        struct buffer *buffer = router_find(&(*owner)->router, data);
        if (buffer != NULL)
            return buffer;
    }
    return NULL;
}

static struct buffer *find(const void *data, struct generation **owner)
{
    /* The router would take a shelved buffer for a live one. */
    if ((tickets_find(data) & TICKET_SHELVED) != 0)
        shelves_empty_all();
    return find_in_routers(data, owner);
}

/* For a pointer that is no live buffer: aborts, unless it is somebody else's. Under the lock. */
static void require_foreign(const void *data, const char *function)
{
    const struct reusing *workspace = &heap_current->router.workspace;
    bool was_freed = strays_was_freed(data);
    if (pages_own(data)) {
        struct extent first_byte = {(uintptr_t)data - (uintptr_t)workspace->base, 1};
        was_freed = reusing_find(workspace, data) != NULL ||
                    ((uintptr_t)data % sys_page_size() == 0 &&
                     extents_is_free(&workspace->extents, first_byte));
    } else if (settings.options.guard) {
        was_freed = guard_explain_freed(data);
    }
    if (!was_freed && !pages_own(data))
        return;

    /* A handler for the abort may well allocate. */
    heap_unlock();
    heap_leave();
    if (strcmp(function, "free") == 0 && was_freed)
        die("double free of the buffer at %p", data);
    die("invalid %s of %p, which %s", function, data,
        was_freed ? "was already freed" : "is not the start of a buffer");
}

static void reclaim_locked(struct generation *owner, struct buffer *buffer,
                           const struct stack *stack)
{
    struct router *router = &owner->router;
    char *data = buffer->data;
    size_t span = buffer->span;
    uint32_t slot = buffer->slot;
    bool spilled = buffer->spilled;
    tickets_withdraw(data);
    if (spilled)
        strays_remove(data);
    if (!spilled || settings.options.small == SMALL_JEMALLOC) /* else it is unmapped */
        pages_restore(data, span);
    size_t footprint = footprint_of(router);
    router_reclaim(router, buffer);

    if (owner == heap_current && settings.options.record != NULL)
        recorder_reclaim(slot, footprint - footprint_of(router), false, stack);
    if (owner != heap_current && !spilled)
        router->workspace.backing.release(NULL, data, span);
    if (settings.options.decay == 0)
        heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
}

/* Returns false if the pointer is foreign. An observed block is left for the caller to free. */
static bool reclaim(void *data, const struct stack *stack)
{
    struct generation *owner;
    heap_begin();
    struct buffer *buffer = find(data, &owner);
    if (buffer == NULL)
        require_foreign(data, "free");
    else
        reclaim_locked(owner, buffer, stack);
    heap_self.starts_decay |= shelves_relieve();
    bool intact = buffer == NULL || !settings.options.guard || guard_free(data, stack);
    heap_end();
    if (!intact) {
        heap_leave();
        abort();
    }
    return buffer != NULL;
}

bool heap_free(void *data)
{
    /* From a signal handler that interrupted tarn, leaking is the safe thing to do. */
    if (heap_self.inside)
        return true;
    /* Asking first spares a foreign block the unwinding. */
    size_t size;
    if (heap_may_unwind() && !pages_own(data) && !heap_size(data, "free", &size))
        return false;
    if (!heap_enter())
        return true;
    struct stack storage;
    bool owned = reclaim(data, heap_unwind(&storage));
    if (owned && settings.options.observe)
        fast_path.next.free(data);
    heap_leave();
    return owned;
}

/* A signal handler has interrupted tarn. If the lock stays taken, its holder is this very thread,
 * or waits for a lock that this thread holds; either way it changes nothing meanwhile. */
static bool lock_from_handler(void)
{
    for (uint64_t until = sys_now() + HANDLER_PATIENCE; sys_now() < until;) {
        if (heap_try_lock())
            return true;
        syscall(SYS_sched_yield);
    }
    return false;
}

bool heap_size(const void *data, const char *function, size_t *size)
{
    uint64_t ticket = tickets_find(data);
    if (ticket_is_lent(ticket)) {
        *size = ticket_size(ticket);
        return true;
    }
    bool entered = heap_enter();
    if (entered)
        heap_lock();
    bool has_locked = entered || (!heap_self.locked && lock_from_handler());
    struct generation *owner;
    const struct buffer *buffer = entered ? find(data, &owner) : find_in_routers(data, &owner);
    if (buffer != NULL)
        *size = buffer->size;
    else if (entered)
        require_foreign(data, function);
    if (has_locked)
        heap_drop_lock();
    if (entered)
        heap_leave();
    return buffer != NULL;
}

/* Once the next allocator has the block back, another thread may get its address. So it leaves the
 * books first, and returns to them if the realloc fails. */
static void *resize_observed(void *data, size_t old_size, struct request *request)
{
    reclaim(data, request->stack);
    void *moved = fast_path.next.realloc(data, request->type.size);
    if (moved == NULL)
        describe(request, old_size, 1);
    request->observed = moved != NULL ? moved : data;
    get(request);
    return moved;
}

static bool resize_in_place(struct buffer *buffer, struct request *request, struct outcome *outcome)
{
    struct router *router = &heap_current->router;
    size_t footprint = footprint_of(router);
    size_t old_span = buffer->span;
    struct grant grant;
    tickets_withdraw(buffer->data);
    if (buffer->size < request->type.size)
        shelves_empty_all();
    if (settings.options.guard || !router_resize(router, buffer, &request->type, &grant))
        return false;
    if (buffer->span < old_span)
        pages_restore(buffer->data + buffer->span, old_span - buffer->span);
    recorder_reclaim(buffer->slot, 0, true, request->stack);
    request->flags |= GET_IN_PLACE;
    *outcome = note_get(request, &grant, footprint);
    return true;
}

static struct outcome resize_or_get(const void *data, struct request *request)
{
    struct generation *owner;
    struct outcome outcome;
    heap_begin_get();
    struct buffer *buffer = find(data, &owner);
    request->from = buffer != NULL && owner == heap_current ? buffer : NULL;
    if (request->from == NULL || !resize_in_place(buffer, request, &outcome))
        outcome = get_locked(request, (struct offer){0});
    outcome.may_move_pages = outcome.span != 0 && buffer != NULL && !buffer->spilled &&
                             pages_may_move(data, buffer->span);
    heap_end();
    return outcome;
}

static void *resize_routed(void *data, size_t old_size, struct request *request)
{
    struct outcome outcome = resize_or_get(data, request);
    if (outcome.data == data && was_refused(&outcome)) {
        describe(request, old_size, 1);
        outcome = resize_or_get(data, request);
        if (outcome.data != NULL && outcome.data != data) /* no metadata was left to shrink it */
            reclaim(outcome.data, request->stack);
        forget_refused();
        return NULL;
    }
    undo_if_refused(&outcome, request->stack);
    follow_up(&outcome);

    if (outcome.data != NULL && outcome.data != data) {
        contents_move(outcome.data, outcome.dirty, data, min_size(old_size, request->type.size),
                      outcome.may_move_pages);
        reclaim(data, request->stack);
    }
    return outcome.data;
}

void *heap_resize(void *data, size_t old_size, size_t size)
{
    if (size > heap_largest_request || !heap_enter())
        return NULL;
    struct stack storage;
    struct request request = {.flags = GET_RESIZED, .stack = heap_unwind(&storage)};
    describe(&request, size, 1);
    void *result = settings.options.observe ? resize_observed(data, old_size, &request)
                                            : resize_routed(data, old_size, &request);
    heap_leave();
    return result;
}
