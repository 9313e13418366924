/* Lets a writer ride on the analysis's one pass, to draw a timeline or to export events. */
#pragma once

#include "analysis/sites.h"
#include "analysis/types.h"

struct process;

/* Sites and types last as long as the analysis, and have their names once it is loaded. */
struct observation {
    const struct event *event;     /* NULL after the process's last */
    const struct process *process; /* moves with the next one; its counters include the event */
    size_t process_number;

    /* Of the buffer of a LIVE, GET, RETYPE or RECLAIM, else NULL. */
    const struct site *site;
    const struct type *type;

    const struct site *caller; /* of a RECLAIM or RELEASE, else NULL */
};

/* It sees every record but the allocations of other domains, process by process. A process's cycles
 * are known only in its last observation. */
struct observer {
    void (*see)(void *context, const struct observation *observation);
    void *context;
};
