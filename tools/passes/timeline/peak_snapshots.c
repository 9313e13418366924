#include "passes/timeline/peak_snapshots.h"

#include <stdbool.h>
#include <stdlib.h>

struct site_bytes {
    uint64_t live;
    uint64_t at_high;
    uint64_t high; /* the one that `at_high` is of */
    bool is_listed;
};

static void catch_up(const struct peak_snapshots *snapshots, struct site_bytes *site_bytes)
{
    if (site_bytes->high != snapshots->highs)
        site_bytes->at_high = site_bytes->live;
    site_bytes->high = snapshots->highs;
}

static bool same_interval(const struct peak_snapshots *snapshots, uint64_t a, uint64_t b)
{
    return a >> snapshots->time_shift == b >> snapshots->time_shift;
}

/* Of two in one interval the higher stays, and of equals the earlier, as with the peak. */
static void append(struct peak_snapshots *snapshots, struct peak_snapshot snapshot)
{
    struct peak_snapshot *last =
        snapshots->all.count ? &snapshots->all.items[snapshots->all.count - 1] : NULL;
    if (last == NULL || !same_interval(snapshots, last->time, snapshot.time)) {
        *ARRAY_PUSH(snapshots->all) = snapshot;
    } else if (snapshot.live > last->live) {
        free(last->shares);
        *last = snapshot;
    } else {
        free(snapshot.shares);
    }
}

static void widen(struct peak_snapshots *snapshots)
{
    __typeof__(snapshots->all) narrow = snapshots->all;
    snapshots->all = (__typeof__(narrow)){0};
    snapshots->time_shift++;
    for (size_t index = 0; index < narrow.count; index++)
        append(snapshots, narrow.items[index]);
    free(narrow.items);
}

static void close_interval(struct peak_snapshots *snapshots)
{
    if (snapshots->highs == snapshots->highs_when_closed)
        return;
    snapshots->highs_when_closed = snapshots->highs;
    bool crowded = snapshots->listed.count > PEAK_SNAPSHOT_MAX_SHARES;
    uint64_t least = crowded ? snapshots->open.live / PEAK_SNAPSHOT_MAX_SHARES : 0;
    struct peak_snapshot snapshot = snapshots->open;
    snapshot.shares = must_alloc(crowded ? PEAK_SNAPSHOT_MAX_SHARES : snapshots->listed.count,
                                 sizeof(struct share));
    size_t still_listed = 0;
    for (size_t index = 0; index < snapshots->listed.count; index++) {
        uint32_t site = snapshots->listed.items[index];
        struct site_bytes *site_bytes = &snapshots->site_bytes.items[site];
        catch_up(snapshots, site_bytes);
        if (site_bytes->at_high > least)
            snapshot.shares[snapshot.share_count++] = (struct share){site_bytes->at_high, site};
        site_bytes->is_listed = site_bytes->live != 0;
        if (site_bytes->is_listed)
            snapshots->listed.items[still_listed++] = site;
    }
    snapshots->listed.count = still_listed;
    append(snapshots, snapshot);
}

void peak_snapshots_change(struct peak_snapshots *snapshots, uint64_t time, uint32_t site,
                           int64_t size)
{
    if (!same_interval(snapshots, time, snapshots->open.time)) {
        close_interval(snapshots);
        while (time >> snapshots->time_shift >= PEAK_SNAPSHOTS_MAX)
            widen(snapshots);
    }
    struct site_bytes *site_bytes = ARRAY_AT(snapshots->site_bytes, site);
    catch_up(snapshots, site_bytes);
    if (!site_bytes->is_listed)
        *ARRAY_PUSH(snapshots->listed) = site;
    site_bytes->is_listed = true;
    site_bytes->live += (uint64_t)size;
    snapshots->live += (uint64_t)size;

    if (snapshots->highs == snapshots->highs_when_closed ||
        snapshots->live > snapshots->open.live) {
        snapshots->open = (struct peak_snapshot){.time = time, .live = snapshots->live};
        snapshots->highs++;
    }
}

static void forget_sites(struct peak_snapshots *snapshots)
{
    free(snapshots->site_bytes.items);
    free(snapshots->listed.items);
    *snapshots =
        (struct peak_snapshots){.all = snapshots->all, .time_shift = snapshots->time_shift};
}

void peak_snapshots_finish(struct peak_snapshots *snapshots)
{
    close_interval(snapshots);
    forget_sites(snapshots);
}

void peak_snapshots_thin(struct peak_snapshots *snapshots, size_t most)
{
    while (snapshots->all.count > most)
        widen(snapshots);
}

void peak_snapshots_free(struct peak_snapshots *snapshots)
{
    forget_sites(snapshots);
    for (size_t index = 0; index < snapshots->all.count; index++)
        free(snapshots->all.items[index].shares);
    free(snapshots->all.items);
}
