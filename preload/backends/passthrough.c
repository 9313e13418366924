/* --observe: the next allocator serves every buffer, and tarn only keeps count. */
#include "backends/unrouted.h"

static void prepare(struct backend *backend, struct request *request)
{
    const struct allocator *next = backend->owner;
    size_t size = request->type.size;
    request->prepared.data = request->alignment != 1 ? next->memalign(request->alignment, size)
                             : (request->flags & GET_ZEROED) != 0 ? next->calloc(1, size)
                                                                  : next->malloc(size);
}

static bool get(struct backend *backend, const struct request *request, struct lease *lease)
{
    struct unrouted_buffer *buffer = meta_alloc(sizeof *buffer);
    if (buffer != NULL && request->prepared.data != NULL) {
        *buffer = (struct unrouted_buffer){.data = request->prepared.data, request->type.size};
        if (unrouted_add(backend, buffer, lease))
            return true;
    }
    meta_free(buffer, sizeof *buffer);
    /* A block that is not listed is simply the next allocator's. */
    lease->data = request->prepared.data;
    return false;
}

static enum reclaim_result reclaim(struct backend *backend, void *data, const struct stack *stack)
{
    (void)stack;
    struct unrouted_buffer *buffer = unrouted_find(backend, data);
    if (buffer == NULL)
        return RECLAIM_UNKNOWN;
    unrouted_end(backend, buffer);
    HASH_DEL(unrouted_of(backend)->buffers, buffer);
    meta_free(buffer, sizeof *buffer);
    return RECLAIM_DONE;
}

struct backend *passthrough_create(const struct allocator *next)
{
    static const struct backend_calls calls = {UNROUTED_CALLS,
                                               .recording_flags = RECORDING_OBSERVED,
                                               .prepare = prepare, .get = get, .reclaim = reclaim};
    struct unrouted *unrouted = meta_alloc(sizeof *unrouted);
    if (unrouted != NULL)
        unrouted->backend = (struct backend){&calls, &unrouted->counters, .owner = next};
    return unrouted != NULL ? &unrouted->backend : NULL;
}
