/* The default backend: the router places buffers in the workspace, and spills what does not fit. */
#include "backends/backend.h"

#include "base/check.h"

/* A forked child starts a router of its own, on addresses behind its parent's. It never reuses the
 * buffers that it inherited, so their pages stay shared, and its counters are its own. */
struct generation {
    struct router router;
    struct generation *parent;
    uintptr_t lent_end; /* no buffer has ever reached past it */
};

struct routed {
    struct backend backend;
    struct vm *vm;
    const struct options *options;
    const struct plan *plan;
    struct generation *current;
    size_t room; /* a bigger span is sure to spill; also read without the lock */
};

static struct routed *routed_of(const struct backend *backend)
{
    return CONTAINER_OF(backend, struct routed, backend);
}

static void update_room(struct routed *routed)
{
    const struct router *router = &routed->current->router;
    if (router->options.limit != TARN_NO_LIMIT && routed->plan == NULL)
        STORE(routed->room, excess(router->workspace.limit, router->lent));
}

static bool start_generation(struct routed *routed)
{
    struct generation *generation = meta_alloc(sizeof *generation);
    if (generation == NULL)
        return false;
    struct router *router = &generation->router;
    struct options options = *routed->options;
    options.limit = min_size(options.limit, vm_addresses_left(routed->vm));
    router_init(router, &options, routed->plan, &routed->vm->backing);
    router->workspace.mover = &VM_MOVER;
    generation->parent = routed->current;
    routed->current = generation;
    routed->backend.router = router;
    routed->backend.counters = &router->counters;
    update_room(routed);
    return true;
}

static struct buffer *find(const struct backend *backend, const void *data,
                           struct generation **owner)
{
    for (*owner = routed_of(backend)->current; *owner != NULL; *owner = (*owner)->parent) {
        struct buffer *buffer = router_find(&(*owner)->router, data);
        if (buffer != NULL)
            return buffer;
    }
    return NULL;
}

/* Makes the spill before the lock, if there is no doubt. A stale reading is harmless. */
static void prepare(struct backend *backend, struct request *request)
{
    struct routed *routed = routed_of(backend);
    size_t page = routed->vm->region.page_size;
    size_t span = align_up(request->type.size, page);
    if (span > LOAD(routed->room))
        request->prepared = vm_make_spill(routed->vm, span, max_size(request->alignment, page));
}

INLINED void lend(struct routed *routed, const struct grant *grant, struct lease *lease)
{
    struct generation *current = routed->current;
    const struct buffer *buffer = grant->buffer;
    *lease = (struct lease){.data = buffer->data,
                            .route = grant->route,
                            .flags = grant->flags,
                            .plan_matched = current->router.plan_stage == PLAN_MATCHED};
    update_room(routed);
    if (buffer->spilled)
        return;
    lease->span = buffer->span;
    lease->dirty = grant->dirty;
    uintptr_t begin = (uintptr_t)buffer->data;
    if (begin + buffer->span <= current->lent_end)
        return;
    /* Pages that were never lent are zero, though a huge page may have made them held. That holds
     * only until pages move, since a moved huge page brings its contents along. */
    if (current->router.workspace.moved == 0)
        lease->dirty.size =
            min_size(lease->dirty.size, excess(current->lent_end, begin + lease->dirty.offset));
    current->lent_end = begin + buffer->span;
}

/* A plan may have pages touched on purpose. */
static bool audits(const struct routed *routed)
{
    return routed->plan == NULL || routed->plan->touch == 0;
}

/* Returns whether the buffer's new pages are to be fresh. */
static bool audit_get(struct routed *routed, struct buffer *buffer, size_t recycled)
{
    if (buffer->spilled || !audits(routed))
        return false;
    bool is_audited =
        reuse_audit_note_get(&routed->vm->audit, routed->vm->region.hooks,
                             (struct audited_buffer){buffer->data, buffer->span, recycled},
                             routed->backend.counters->of[COUNTER_RECLAIMS]);
    buffer->recycled = is_audited ? 0 : recycled;
    return is_audited;
}

static void audit_free(struct routed *routed, const struct buffer *buffer, size_t span)
{
    if (!buffer->spilled && audits(routed))
        reuse_audit_note_free(&routed->vm->audit, routed->vm->region.hooks,
                              (struct audited_buffer){buffer->data, span, buffer->recycled});
}

static bool get(struct backend *backend, const struct request *request, struct lease *lease)
{
    struct routed *routed = routed_of(backend);
    struct router *router = backend->router;
    struct generation *owner = NULL;
    const struct buffer *from = request->from != NULL ? find(backend, request->from, &owner) : NULL;
    struct grant grant;
    routed->vm->ready_spill = request->prepared;
    router->workspace.stays_warm = request->only_if_warm;
    bool is_granted = router_get(router, &request->type, (request->flags & GET_ZEROED) != 0,
                                 from != NULL && owner == routed->current ? from : NULL, &grant);
    router->workspace.stays_warm = false;
    /* After a failed warm try, the request comes again with its spill. */
    if (request->prepared.data != NULL && (is_granted || !request->only_if_warm))
        vm_drop_ready_spill(routed->vm);
    if (!is_granted)
        return false;
    lend(routed, &grant, lease);
    /* What is to be zeroed is looked at when that is done. */
    bool is_zeroed = (request->flags & GET_ZEROED) != 0;
    if (audit_get(routed, grant.buffer, grant.dirty.size) && grant.dirty.size != 0)
        vm_lend_fresh(routed->vm, lease->data, lease->span);
    else
        vm_lend(routed->vm, lease->data, lease->span,
                is_zeroed ? (struct extent){0} : lease->dirty);
    /* A cache recycles all of a buffer, which the audit must already be counting. */
    lease->is_cacheable =
        lease->span != 0 && routed->plan == NULL && grant.buffer->recycled == lease->span;
    lease->may_move_pages = lease->span != 0 && from != NULL && !from->spilled &&
                            vm_may_move(routed->vm, from->data, from->span);
    return true;
}

static bool resize(struct backend *backend, const struct request *request, struct lease *lease)
{
    struct buffer *buffer = router_find(backend->router, request->from);
    size_t old_span = buffer != NULL ? buffer->span : 0;
    struct grant grant;
    if (buffer == NULL || !router_resize(backend->router, buffer, &request->type, &grant))
        return false;
    struct routed *routed = routed_of(backend);
    if (buffer->span < old_span)
        vm_take_back(routed->vm, buffer->data + buffer->span, old_span - buffer->span);
    lend(routed, &grant, lease);
    if (buffer->span == old_span)
        return true;
    audit_free(routed, buffer, old_span);
    size_t added = excess(lease->span, old_span);
    if (audit_get(routed, buffer, min_size(buffer->recycled + added, lease->span)) && added != 0)
        vm_lend_fresh(routed->vm, lease->data + old_span, added);
    else
        vm_lend(routed->vm, lease->data + old_span, added, (struct extent){0});
    return true;
}

static enum reclaim_result reclaim(struct backend *backend, void *data, const struct stack *stack)
{
    (void)stack;
    struct routed *routed = routed_of(backend);
    struct generation *owner;
    struct buffer *buffer = find(backend, data, &owner);
    if (buffer == NULL)
        return RECLAIM_UNKNOWN;
    size_t span = buffer->span;
    bool is_released = owner != routed->current && !buffer->spilled;
    audit_free(routed, buffer, span);
    vm_take_back(routed->vm, data, span);
    router_reclaim(&owner->router, buffer);
    if (is_released)
        routed->vm->backing.release(routed->vm, data, span);
    update_room(routed);
    return RECLAIM_DONE;
}

static size_t size_of(const struct backend *backend, const void *data)
{
    struct generation *owner;
    const struct buffer *buffer = find(backend, data, &owner);
    return buffer != NULL ? buffer->size : 0;
}

static bool was_freed(const struct backend *backend, const void *data)
{
    const struct reusing *workspace = &backend->router->workspace;
    struct extent first_byte = {(uintptr_t)data - (uintptr_t)workspace->base, 1};
    return vm_holds(routed_of(backend)->vm, data) &&
           (reusing_find(workspace, data) != NULL ||
            ((uintptr_t)data % workspace->granule == 0 &&
             extents_is_free(&workspace->extents, first_byte)));
}

static void become_child(struct backend *backend)
{
    router_retire(backend->router);
    deferred_run_all(&routed_of(backend)->vm->deferred);
    /* Failing that, the inherited router serves on, and only the counters are the worse for it. */
    start_generation(routed_of(backend));
}

static const char *check(const struct backend *backend)
{
    size_t lent = 0;
    for (const struct generation *at = routed_of(backend)->current; at != NULL; at = at->parent) {
        CHECK_PART(router_check(&at->router));
        lent += at->router.lent;
    }
    if (audits(routed_of(backend)))
        CHECK_PART(reuse_audit_check(&routed_of(backend)->vm->audit, lent));
    return vm_check(routed_of(backend)->vm, lent);
}

struct backend *routed_create(struct vm *vm, const struct options *options, const struct plan *plan)
{
    static const struct backend_calls calls = {.prepare = prepare,
                                               .get = get,
                                               .resize = resize,
                                               .reclaim = reclaim,
                                               .size_of = size_of,
                                               .was_freed = was_freed,
                                               .become_child = become_child,
                                               .check = check};
    struct routed *routed = meta_alloc(sizeof *routed);
    if (routed == NULL)
        return NULL;
    *routed = (struct routed){{.calls = &calls}, vm, options, plan, .room = SIZE_MAX};
    vm->keeps_idle = options->decay == DECAY_NEVER || options->reserve != 0;
    return start_generation(routed) ? &routed->backend : NULL;
}
