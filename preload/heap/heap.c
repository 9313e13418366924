#include "heap/state.h"

#include <stdlib.h>

#include "adapters/adapter.h"
#include "entry/next.h"
#include "guard/guard.h"
#include "heap/decay.h"
#include "heap/pressure.h"
#include "heap/settings.h"
#include "heap/startup.h"
#include "memory/contents.h"
#include "record/recorder.h"
#include "system/say.h"

struct request {
    struct tarn_type type;
    size_t alignment;
    unsigned flags; /* enum get_flag */
    const struct stack *stack;
    const struct tarn_type *late_type; /* for the recording alone, or NULL */
    const struct buffer *from; /* the one that a realloc leaves, if it is this process's own */
    void *observed;            /* the next allocator's block */
};

/* What is left to do for a get once the lock is dropped. */
struct outcome {
    char *data;
    struct extent dirty;
    size_t growth; /* of the footprint, once that is big enough to matter to a cgroup */
    bool plan_matched;
};

static void describe(struct request *request, size_t size, size_t alignment)
{
    request->alignment = alignment;
    type_init_bytes(&request->type, size, alignment > sys_page_size() ? alignment : 0);
}

static void apply_pending_type(struct tarn_type *type)
{
    const struct tarn_type *pending = adapter_take_type(type->size);
    if (pending == NULL)
        return;
    struct tarn_type bytes = {.size = type->size, .alignment = type->alignment};
    *type = *pending;
    type->size = bytes.size;
    type->alignment = bytes.alignment;
}

static size_t footprint_of(const struct router *router)
{
    return router->counters.of[COUNTER_FOOTPRINT_BYTES];
}

static struct outcome note_get(const struct request *request, const struct grant *grant,
                               size_t footprint_before)
{
    struct router *router = &heap_current->router;
    size_t fresh = footprint_of(router) - footprint_before;
    recorder_get(router, grant, request->flags, request->from, fresh, request->stack);
    if (request->late_type != NULL)
        recorder_retype(grant->buffer, request->late_type);
    return (struct outcome){
        .data = grant->buffer->data,
        .dirty = grant->dirty,
        .growth = router->workspace.pages.held > DECAY_WORTHWHILE ? fresh : 0,
        .plan_matched = router->plan_stage == PLAN_MATCHED,
    };
}

static struct outcome get_locked(const struct request *request)
{
    struct router *router = &heap_current->router;
    size_t footprint = footprint_of(router);
    bool zeroed = (request->flags & GET_ZEROED) != 0;
    heap_offered = settings.options.guard
                       ? guard_get(request->type.size, request->alignment, request->stack)
                       : request->observed;
    struct grant grant;
    if (!router_get(router, &request->type, zeroed, request->from, &grant)) {
        if (settings.options.guard && heap_offered != NULL)
            guard_free(heap_offered, request->stack);
        /* The attempt emptied the pool, as does a tick, which a replay can repeat. */
        heap_release_locked(RELEASE_DECAY, recorder_time(), NULL);
        return (struct outcome){0};
    }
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
    heap_end();
    if (size != 0)
        contents_touch(base, size);
}

/* Runs before the new pages are touched. */
static void follow_up(const struct outcome *outcome)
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

static struct outcome get(const struct request *request)
{
    heap_begin_get();
    struct outcome outcome = get_locked(request);
    heap_end();
    follow_up(&outcome);
    return outcome;
}

static void *take_from_next(size_t size, size_t alignment, bool zeroed)
{
    if (alignment != 1)
        return gate.next.memalign(alignment, size);
    return zeroed ? gate.next.calloc(1, size) : gate.next.malloc(size);
}

void *heap_get(size_t size, size_t alignment, bool zeroed)
{
    if (size > heap_largest_request || alignment > heap_largest_request || !heap_enter())
        return NULL;
    struct stack storage;
    struct request request;
    describe(&request, size, alignment);
    apply_pending_type(&request.type);
    request.flags = zeroed ? GET_ZEROED : 0;
    request.stack = heap_unwind(&storage);
    struct tarn_type late_type;
    bool is_late =
        request.type.kind == TARN_KIND_BYTES && adapter_find_type(request.stack, size, &late_type);
    request.late_type = is_late ? &late_type : NULL;
    request.from = NULL;
    request.observed = settings.options.observe ? take_from_next(size, alignment, zeroed) : NULL;

    struct outcome outcome = get(&request);
    if (zeroed && outcome.dirty.size != 0)
        contents_zero(outcome.data + outcome.dirty.offset, outcome.dirty.size);
    heap_leave();
    return request.observed != NULL ? request.observed : outcome.data;
}

static struct buffer *find(const void *data, struct generation **owner)
{
    for (*owner = heap_current; *owner != NULL; *owner = (*owner)->parent) {
        struct buffer *buffer = router_find(&(*owner)->router, data);
        if (buffer != NULL)
            return buffer;
    }
    return NULL;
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
    if (spilled)
        strays_remove(data);
    if (!spilled || settings.options.small == SMALL_JEMALLOC) /* else it is unmapped */
        pages_restore(data, span);
    size_t footprint = footprint_of(router);
    router_reclaim(router, buffer);

    if (owner == heap_current)
        recorder_reclaim(slot, footprint - footprint_of(router), false, stack);
    else if (!spilled)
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
    if (heap_is_entered())
        return true;
    /* Asking first spares a foreign block the unwinding. */
    size_t size;
    if (!pages_own(data) && !heap_size(data, "free", &size))
        return false;
    if (!heap_enter())
        return true;
    struct stack storage;
    bool owned = reclaim(data, heap_unwind(&storage));
    if (owned && settings.options.observe)
        gate.next.free(data);
    heap_leave();
    return owned;
}

bool heap_size(const void *data, const char *function, size_t *size)
{
    bool entered = heap_enter();
    bool must_lock = !heap_is_locked_by_me();
    if (must_lock)
        heap_lock();
    struct generation *owner;
    const struct buffer *buffer = find(data, &owner);
    if (buffer != NULL)
        *size = buffer->size;
    else if (entered)
        require_foreign(data, function);
    if (must_lock)
        heap_unlock();
    if (entered)
        heap_leave();
    return buffer != NULL;
}

/* Once the next allocator has the block back, another thread may get its address. So it leaves the
 * books first, and returns to them if the realloc fails. */
static void *resize_observed(void *data, size_t old_size, struct request *request)
{
    reclaim(data, request->stack);
    void *moved = gate.next.realloc(data, request->type.size);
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
    if (settings.options.guard || !router_resize(router, buffer, &request->type, &grant))
        return false;
    if (buffer->span < old_span)
        pages_restore(buffer->data + buffer->span, old_span - buffer->span);
    recorder_reclaim(buffer->slot, 0, true, request->stack);
    request->flags |= GET_IN_PLACE;
    *outcome = note_get(request, &grant, footprint);
    return true;
}

static void *resize_routed(void *data, size_t old_size, struct request *request)
{
    struct generation *owner;
    struct outcome outcome;
    heap_begin_get();
    struct buffer *buffer = find(data, &owner);
    request->from = buffer != NULL && owner == heap_current ? buffer : NULL;
    if (request->from == NULL || !resize_in_place(buffer, request, &outcome))
        outcome = get_locked(request);
    heap_end();
    follow_up(&outcome);

    if (outcome.data != NULL && outcome.data != data) {
        contents_move(outcome.data, outcome.dirty, data, min_size(old_size, request->type.size));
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

void heap_mark(enum mark_edge edge, enum mark_origin origin, const char *label)
{
    if (!heap_enter())
        return;
    heap_begin();
    recorder_mark(edge, origin, label);
    heap_end();
    heap_leave();
}

void heap_note_adapter(const char *name, bool active, const char *detail)
{
    /* A runtime's constructor may run before tarn's. */
    if (!startup_ready() || heap_is_locked_by_me())
        return;
    /* A watcher is inside tarn already. */
    bool entered = heap_enter();
    heap_begin();
    recorder_note_adapter(name, active, detail);
    heap_end();
    if (entered)
        heap_leave();
}
