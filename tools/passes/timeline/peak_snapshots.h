/* What each site held at a bounded number of points in time: the highest of each interval of time,
 * so that the peak is always among them. Intervals double in length as time goes on.
 *
 * As in model/usage.h nothing is copied at a new high, but only once an interval is over. */
#pragma once

#include <stdint.h>

#include "util/memory.h"

#define PEAK_SNAPSHOTS_MAX 256

/* A snapshot with more sites than this lists only those with this fraction of its bytes. */
#define PEAK_SNAPSHOT_MAX_SHARES 1024

struct share {
    uint64_t bytes;
    uint32_t site;
};

struct peak_snapshot {
    uint64_t time;
    uint64_t live;
    struct share *shares;
    size_t share_count;
};

/* It starts zeroed. Times count from its start, and never go back. */
struct peak_snapshots {
    ARRAY(struct peak_snapshot) all;
    unsigned time_shift;

    struct peak_snapshot open; /* the highest of this interval so far, still without shares */
    uint64_t live;
    uint64_t highs;                      /* counts the changes of `open` */
    uint64_t highs_when_closed;          /* equal to that if the interval has no snapshot yet */
    ARRAY(struct site_bytes) site_bytes; /* by site */
    ARRAY(uint32_t) listed; /* the sites that hold something, or did in this interval */
};

/* A site gets a buffer, or with a negative size gives one up. */
void peak_snapshots_change(struct peak_snapshots *snapshots, uint64_t time, uint32_t site,
                           int64_t size);

void peak_snapshots_finish(struct peak_snapshots *snapshots);

/* Merges intervals until at most so many snapshots (1 or more) are left. */
void peak_snapshots_thin(struct peak_snapshots *snapshots, size_t most);

void peak_snapshots_free(struct peak_snapshots *snapshots);
