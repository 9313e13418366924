/* An adapter for a made-up runtime with an arena, a sampled cache and a device. It is linked into a
 * copy of the interposer, and uses nothing of it but the event interface. */
#include "os/sys.h"
#include "trace/trace.h"

enum source {
    ARENA,
    CACHE,
    DEVICE
};

EXPORT void made_up_allocated(enum source source, const void *data, size_t size, const void *block);
EXPORT void made_up_freed(enum source source, const void *data);

#define CACHE_INTERVAL (512 * KIB)

/* Asking again for the same domain gives the same number. */
static uint32_t domain_of(enum source source)
{
    return source == ARENA   ? trace_add_domain(DOMAIN_ARENA, "made-up <arena>", 0, 0)
           : source == CACHE ? trace_add_domain(DOMAIN_OTHER, "made-up cache", 0, CACHE_INTERVAL)
                             : trace_add_domain(DOMAIN_DEVICE, "made-up device", 3, 0);
}

void made_up_allocated(enum source source, const void *data, size_t size, const void *block)
{
    trace_allocation((struct allocation){.key = {domain_of(source), (uintptr_t)data},
                                         .size = size,
                                         .weight = source == CACHE ? CACHE_INTERVAL : 0,
                                         .parent = {DOMAIN_OF_BUFFERS, (uintptr_t)block}});
}

void made_up_freed(enum source source, const void *data)
{
    trace_free((struct allocation_id){domain_of(source), (uintptr_t)data});
}
