/* What each site held at a bounded number of moments: the highest one of each stretch of time, so
 * that the peak is always among them. Stretches double in length as time goes on.
 *
 * As in model/usage.h nothing is copied at a new high, but only once a stretch is over. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

#define MOMENTS_MAX 256

/* With more sites than this in a moment, only those with this fraction of its bytes are listed. */
#define MOMENT_MAX_SHARES 1024

struct share {
    uint64_t bytes;
    uint32_t site;
};

struct moment {
    uint64_t time;
    uint64_t live;
    struct share *shares;
    size_t share_count;
};

/* It starts zeroed. Times count from its first moment, and never go back. */
struct moments {
    ARRAY(struct moment) all;
    unsigned time_shift;

    struct moment open; /* the highest of this stretch so far, still without shares */
    uint64_t live;
    uint64_t highs;               /* counts the changes of `open` */
    uint64_t highs_when_closed;   /* equal to that if the stretch has no moment yet */
    ARRAY(struct holder) holders; /* by site */
    ARRAY(uint32_t) listed;       /* the sites that hold something, or did in this stretch */
};

/* A site gets a buffer, or with a negative size gives one up. */
void moments_change(struct moments *moments, uint64_t time, uint32_t site, int64_t size);

void moments_finish(struct moments *moments);

/* Merges stretches until at most so many moments (1 or more) are left. */
void moments_thin(struct moments *moments, size_t most);

void moments_free(struct moments *moments);
