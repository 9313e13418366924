#include "passes/timeline/peak_snapshots.h"

#include <stdbool.h>
#include <stdlib.h>

struct holder {
    uint64_t live;
    uint64_t at_high;
    uint64_t high; /* the one that `at_high` is of */
    bool is_listed;
};

static void catch_up(const struct moments *moments, struct holder *holder)
{
    if (holder->high != moments->highs)
        holder->at_high = holder->live;
    holder->high = moments->highs;
}

static bool same_stretch(const struct moments *moments, uint64_t a, uint64_t b)
{
    return a >> moments->time_shift == b >> moments->time_shift;
}

/* Of two moments in one stretch the higher stays, and of equals the earlier, as with the peak. */
static void append(struct moments *moments, struct moment moment)
{
    struct moment *last = moments->all.count ? &moments->all.items[moments->all.count - 1] : NULL;
    if (last == NULL || !same_stretch(moments, last->time, moment.time)) {
        *ARRAY_PUSH(moments->all) = moment;
    } else if (moment.live > last->live) {
        free(last->shares);
        *last = moment;
    } else {
        free(moment.shares);
    }
}

static void widen(struct moments *moments)
{
    __typeof__(moments->all) narrow = moments->all;
    moments->all = (__typeof__(narrow)){0};
    moments->time_shift++;
    for (size_t index = 0; index < narrow.count; index++)
        append(moments, narrow.items[index]);
    free(narrow.items);
}

static void close_stretch(struct moments *moments)
{
    if (moments->highs == moments->highs_when_closed)
        return;
    moments->highs_when_closed = moments->highs;
    bool crowded = moments->listed.count > MOMENT_MAX_SHARES;
    uint64_t least = crowded ? moments->open.live / MOMENT_MAX_SHARES : 0;
    struct moment moment = moments->open;
    moment.shares =
        must_alloc(crowded ? MOMENT_MAX_SHARES : moments->listed.count, sizeof(struct share));
    size_t still_listed = 0;
    for (size_t index = 0; index < moments->listed.count; index++) {
        uint32_t site = moments->listed.items[index];
        struct holder *holder = &moments->holders.items[site];
        catch_up(moments, holder);
        if (holder->at_high > least)
            moment.shares[moment.share_count++] = (struct share){holder->at_high, site};
        holder->is_listed = holder->live != 0;
        if (holder->is_listed)
            moments->listed.items[still_listed++] = site;
    }
    moments->listed.count = still_listed;
    append(moments, moment);
}

void moments_change(struct moments *moments, uint64_t time, uint32_t site, int64_t size)
{
    if (!same_stretch(moments, time, moments->open.time)) {
        close_stretch(moments);
        while (time >> moments->time_shift >= MOMENTS_MAX)
            widen(moments);
    }
    struct holder *holder = ARRAY_AT(moments->holders, site);
    catch_up(moments, holder);
    if (!holder->is_listed)
        *ARRAY_PUSH(moments->listed) = site;
    holder->is_listed = true;
    holder->live += (uint64_t)size;
    moments->live += (uint64_t)size;

    if (moments->highs == moments->highs_when_closed || moments->live > moments->open.live) {
        moments->open = (struct moment){.time = time, .live = moments->live};
        moments->highs++;
    }
}

static void forget_holders(struct moments *moments)
{
    free(moments->holders.items);
    free(moments->listed.items);
    *moments = (struct moments){.all = moments->all, .time_shift = moments->time_shift};
}

void moments_finish(struct moments *moments)
{
    close_stretch(moments);
    forget_holders(moments);
}

void moments_thin(struct moments *moments, size_t most)
{
    while (moments->all.count > most)
        widen(moments);
}

void moments_free(struct moments *moments)
{
    forget_holders(moments);
    for (size_t index = 0; index < moments->all.count; index++)
        free(moments->all.items[index].shares);
    free(moments->all.items);
}
