/* Follows each allocation from its get to its end, and hands it over whole. */
#pragma once

#include "model/model.h"

enum lifetime_end {
    LIFETIME_RECLAIMED,
    LIFETIME_CUT_OFF /* by the end of the recording, or by a gap in it */
};

#define LIFETIME_UNTYPED UINT32_MAX

struct lifetime {
    uint64_t start; /* nanoseconds since the process's time 0 */
    uint64_t end;
    uint64_t size;
    uint64_t offset; /* in the workspace; means nothing for a spill */
    uint32_t site;
    uint32_t type; /* in another domain, it may be LIFETIME_UNTYPED */
    uint8_t route;
    uint8_t how_ended;
    bool is_live;
    bool is_routed; /* else it is of another domain, and its route means nothing */
};

/* What only an allocation of another domain has. */
struct origin {
    const struct domain *domain;
    const char *label; /* or NULL */
    uint64_t weight;
    bool is_nested;
};

typedef void lifetime_visitor(void *context, const struct lifetime *lifetime, size_t slot);

/* It starts zeroed but for `ended`, and is ready for the next process after each one's end. */
struct lifetimes {
    lifetime_visitor *ended;
    void *context;
    uint64_t time; /* of the latest event; unlike a damaged recording's, it never goes back */
    size_t live_count;
    ARRAY(struct lifetime) slots;
    ARRAY(struct origin) origins; /* by slot, for those that are not routed */
};

/* Returns the lifetime that the observation began, or NULL. */
const struct lifetime *lifetimes_see(struct lifetimes *lifetimes, const struct observation *seen);
