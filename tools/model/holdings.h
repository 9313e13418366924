/* What a process held when the kernel's figures were read, when it forked, and at its end: the
 * allocations of all domains that were live at any of those moments, with their addresses. Each is
 * kept once, and the many that came and went in between are not kept at all. Times are monotonic.
 */
#pragma once

#include "live/reading.h"
#include "model/sites.h"
#include "model/types.h"

struct moment {
    uint64_t start, end;
};

struct moments {
    ARRAY(struct moment) all; /* in order, and apart */
};

struct moments moments_of(const struct readings *readings);

/* A domain, for as long as the model lasts. The routed buffers' has no name. */
struct source {
    enum domain_kind kind;
    const char *name;
};

struct holding {
    uint64_t address, size, weight;
    uint64_t made;
    uint64_t since, until; /* it is known to be live in between */
    struct source source;
    const struct site *site;
    const struct type *type; /* NULL if it has none */
    const char *label;       /* likewise */
};

/* An allocator's own figures, beside what the recording had of it then, by weight. */
struct allocator_level {
    uint64_t time;
    struct source source;
    uint64_t used, idle, recorded;
    uint64_t observed; /* the part of `recorded` that is buffers, which --observe left to it */
};

struct holdings_domain {
    struct source source;
    uint64_t live; /* by weight */
};

struct holdings {
    ARRAY(struct holding) all;            /* by address, once closed */
    ARRAY(struct allocator_level) levels; /* those of one domain by time */
    ARRAY(struct holding) freed; /* some buffers again, from their free until a like one's */
    uint64_t base, range;        /* of the workspace */
    uint64_t inherited;          /* as in a START */
    bool is_attached;            /* it lacks what was live before it, but for the buffers */
    uint64_t known_since;        /* the events before this are lost to a window; or 0 */
    const char *small_source;    /* the allocator whose small blocks were sampled, or NULL */

    /* While the process is being read. */
    const struct moments *moments;
    uint64_t time_zero, page_size, page_zero;
    bool is_observed, has_only_buffers, has_begun;
    ARRAY(struct holding) slots, last_freed;
    ARRAY(struct holdings_domain) domains;
};

void holdings_open(struct holdings *holdings, const struct moments *moments,
                   const struct recording_header *header);

/* Takes a DOMAIN, whose name must last. */
void holdings_define(struct holdings *holdings, const struct event *event, const char *name);

/* Takes a GET or a LIVE, given the last three members of its holding. */
void holdings_add(struct holdings *holdings, const struct event *event, struct holding described);

/* Takes any other event. `type` is that of a RETYPE. */
void holdings_take(struct holdings *holdings, const struct event *event, const struct type *type);

void holdings_close(struct holdings *holdings);
void holdings_free(struct holdings *holdings);

/* The source's last level up to that time, or NULL. */
const struct allocator_level *holdings_level(const struct holdings *holdings, struct source source,
                                             uint64_t time);

static inline bool holding_is_live(const struct holding *holding, uint64_t time)
{
    return holding->since <= time && time < holding->until;
}
