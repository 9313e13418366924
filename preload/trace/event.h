/* The one event: an allocation, from any source. */
#pragma once

#include "engine/type.h"
#include "stack/stack.h"

/* The heap's own domain. trace_add_domain numbers the others. */
#define DOMAIN_OF_BUFFERS 0

struct allocation_id {
    uint64_t domain;
    uint64_t id; /* not 0, and unique among the domain's live allocations; mostly the address */
};

struct allocation {
    struct allocation_id key;
    uint64_t size;
    uint64_t weight;             /* the bytes that a sample stands for; 0 if it is no sample */
    struct allocation_id parent; /* the live allocation that it lies inside; id 0 for none */
    const struct stack *stack;   /* or NULL, as are the next two */
    const struct tarn_type *type;
    const char *label; /* the program's own name for it, such as a tensor's; or NULL */
    bool is_on_device; /* so it is no part of the host's peaks */
    bool is_range;     /* of addresses, which can end in part */

    /* How the heap served it, for replay. All zero in other domains. */
    struct routing {
        uint64_t route, page, flags, fresh; /* as in a GET */
        const void *from;                   /* the buffer that realloc was given */
        const struct tarn_type *late_type;  /* known only from the stack, so not to the router */
    } routing;
};
