#include "passes/cycles/floors.h"

#include <stdlib.h>

#include "base/arith.h"

static struct holding lower(struct holding a, struct holding b)
{
    return (struct holding){min_size(a.buffers, b.buffers), min_size(a.bytes, b.bytes)};
}

static void hold(struct floor *floor, uint64_t size)
{
    floor->live.buffers++;
    floor->live.bytes += size;
}

static void drop(struct floor *floor, uint64_t size, bool for_good)
{
    floor->live.buffers--;
    floor->live.bytes -= size;
    if (for_good)
        floor->least = lower(floor->least, floor->live);
}

void floors_hold(struct floors *floors, uint32_t site, uint64_t size)
{
    hold(ARRAY_AT(floors->sites, site), size);
    hold(&floors->total, size);
}

void floors_drop(struct floors *floors, uint32_t site, uint64_t size, bool for_good)
{
    drop(&floors->sites.items[site], size, for_good);
    drop(&floors->total, size, for_good);
}

void floors_set_unrouted(struct floors *floors, uint64_t bytes)
{
    floors->unrouted.live.bytes = bytes;
    floors->unrouted.least = lower(floors->unrouted.least, floors->unrouted.live);
}

static void for_each(struct floors *floors, void (*change)(struct floor *, size_t stretches))
{
    for (size_t site = 0; site < floors->sites.count; site++)
        change(&floors->sites.items[site], floors->stretches);
    change(&floors->total, floors->stretches);
    change(&floors->unrouted, floors->stretches);
}

static void begin_anew(struct floor *floor, size_t stretches)
{
    (void)stretches;
    free(floor->series);
    *floor = (struct floor){floor->live, floor->live, NULL};
}

static void end_stretch(struct floor *floor, size_t stretches)
{
    struct holding least = lower(floor->least, floor->live);
    if (floor->series == NULL && least.bytes != 0)
        floor->series = must_alloc(1, sizeof *floor->series);
    if (floor->series != NULL)
        floor->series->at[stretches] = least;
    floor->least = floor->live;
}

static void join_stretches(struct floor *floor, size_t stretches)
{
    for (size_t index = 0; floor->series != NULL && index < stretches / 2; index++)
        floor->series->at[index] =
            lower(floor->series->at[2 * index], floor->series->at[2 * index + 1]);
}

void floors_forget_live(struct floors *floors)
{
    for (size_t site = 0; site < floors->sites.count; site++)
        floors->sites.items[site].live = (struct holding){0};
    floors->total.live = (struct holding){0};
}

void floors_begin_cycle(struct floors *floors)
{
    if (floors->stretch_cycles == 0) {
        for_each(floors, begin_anew);
        floors->stretch_cycles = 1;
    } else if (floors->cycles_begun == floors->stretch_cycles) {
        for_each(floors, end_stretch);
        floors->cycles_begun = 0;
        if (++floors->stretches == FLOORS_MAX_STRETCHES) {
            for_each(floors, join_stretches);
            floors->stretches /= 2;
            floors->stretch_cycles *= 2;
        }
    }
    floors->cycles_begun++;
}

void floors_restart(struct floors *floors)
{
    floors->stretches = floors->stretch_cycles = floors->cycles_begun = 0;
}

void floors_close(struct floors *floors)
{
    for (size_t site = 0; site < floors->sites.count; site++)
        if (floors->sites.items[site].series != NULL)
            *ARRAY_PUSH(floors->kept) =
                (struct site_series){site, floors->sites.items[site].series};
    free(floors->sites.items);
    floors->sites = (__typeof__(floors->sites)){0};
}
