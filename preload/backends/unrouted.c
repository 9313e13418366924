#include "backends/unrouted.h"

#include "base/check.h"

bool unrouted_add(struct backend *backend, struct unrouted_buffer *buffer, struct lease *lease)
{
    struct counters *counters = backend->counters;
    HASH_ADD_PTR(unrouted_of(backend)->buffers, data, buffer);
    if (!HASH_ADDED(buffer))
        return false;
    buffer->generation = unrouted_of(backend)->generation;
    counters_add_get(counters, ROUTE_SPILL, buffer->size);
    counters_set_level(counters, COUNTER_FOOTPRINT_BYTES,
                       counters->of[COUNTER_FOOTPRINT_BYTES] + buffer->footprint);
    *lease = (struct lease){.data = buffer->data, .route = ROUTE_SPILL};
    return true;
}

struct unrouted_buffer *unrouted_find(const struct backend *backend, const void *data)
{
    struct unrouted_buffer *buffer;
    HASH_FIND_PTR(unrouted_of(backend)->buffers, &data, buffer);
    return buffer;
}

void unrouted_end(struct backend *backend, struct unrouted_buffer *buffer)
{
    if (buffer->generation == unrouted_of(backend)->generation) {
        counters_add_reclaim(backend->counters, buffer->size);
        backend->counters->of[COUNTER_FOOTPRINT_BYTES] -= buffer->footprint;
    }
    buffer->size = 0;
}

size_t unrouted_size_of(const struct backend *backend, const void *data)
{
    const struct unrouted_buffer *buffer = unrouted_find(backend, data);
    return buffer != NULL ? buffer->size : 0;
}

void unrouted_become_child(struct backend *backend)
{
    unrouted_of(backend)->generation++;
    *backend->counters = (struct counters){0};
}

const char *unrouted_check(const struct backend *backend)
{
    const struct unrouted *unrouted = unrouted_of(backend);
    uint64_t live = 0;
    for (const struct unrouted_buffer *at = unrouted->buffers; at != NULL; at = at->hh.next)
        live += at->generation == unrouted->generation ? at->size : 0;
    CHECK(live == unrouted->counters.of[COUNTER_LIVE_BYTES]);
    return NULL;
}
