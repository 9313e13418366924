/* An event together with what it means in the model, as passes and streaming writers see it. */
#pragma once

#include "model/sites.h"
#include "model/types.h"

struct domain;
struct process;

/* Sites and types last as long as the model, and have their names once it is loaded. */
struct observation {
    const struct event *event;     /* NULL after the process's last */
    const struct process *process; /* moves with the next one; its counters include the event */
    size_t process_number;

    /* Only for a LIVE, GET, RETYPE or RECLAIM: of its buffer. */
    struct site *site;
    const struct type *type; /* in another domain, NULL if it has none */
    uint32_t slot;
    struct site *freer; /* only for a RECLAIM */

    /* Only for an event of another domain. The label is that of a LIVE or GET, or NULL. */
    const struct domain *domain;
    const char *label;

    /* Only for a SAMPLE. */
    uint64_t unrouted_bytes; /* anonymous ones that are not tarn's */
    uint64_t faults;         /* since the last sample */
};

/* It sees the records process by process. A process's cycles are known only in its last
 * observation. */
struct observer {
    void (*see)(void *context, const struct observation *observation);
    void *context;
    bool sees_all_domains; /* else only the routed buffers' allocations */
};
