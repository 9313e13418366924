#include "passes/account/unrecorded.h"

#include <math.h>
#include <stdlib.h>

#include "passes/account/files.h"
#include "passes/account/segments.h"

struct work {
    struct ledger *ledger;
    const struct reading *reading;
    const struct process_reading *process;
    const struct process_reading *parent; /* NULL unless it was forked from one in the reading */
    struct live_workspace workspace;
    double own_workspace; /* bytes */
};

/* `doubt` is how far the bytes can be off. */
static void enter(const struct work *work, enum owner_kind kind, const char *group, double bytes,
                  double doubt)
{
    char *name = must_format("%s (%lu)", work->process->name, work->process->pid);
    ledger_add(work->ledger, (struct claimant){.kind = kind, .name = name, .group = group},
               (struct amount){.bytes = bytes, .variance = doubt * doubt / 9});
    free(name);
}

/* Pages of its own where its parent has pages too. Both may instead have allocated there since the
 * fork, which nothing shows, so all of it is in doubt. */
static double likely_copies(const struct work *work, uint64_t start, uint64_t end)
{
    const struct process_reading *parent = work->parent;
    if (parent == NULL)
        return 0;
    double bytes = 0;
    for (size_t index = first_run_from(parent, start);
         index < parent->runs.count && parent->runs.items[index].start < end; index++) {
        const struct page_run *run = &parent->runs.items[index];
        bytes += charge_of(work->process, max_size(start, run->start),
                           min_size(end, run->start + run->size))
                     .exclusive;
    }
    return bytes;
}

static void enter_private(const struct work *work, const struct area *area, enum owner_kind kind,
                          const char *group)
{
    uint64_t end = area->start + area->size;
    double copies = likely_copies(work, area->start, end);
    enter(work, kind, group, charge_total(charge_of(work->process, area->start, end)) - copies, 0);
    enter(work, OWNER_COPIED, group, copies, copies);
}

/* A forked process allocates behind what it has inherited, so a page of its own there is a copy. */
static void enter_workspace(struct work *work, const struct area *area)
{
    uint64_t end = area->start + area->size;
    uint64_t border = min_size(max_size(work->workspace.own_base, area->start), end);
    if (border != end)
        work->own_workspace += charge_total(charge_of(work->process, border, end));
    if (border == area->start)
        return;
    struct charge inherited = charge_of(work->process, area->start, border);
    double copies = work->parent != NULL ? inherited.exclusive : 0;
    enter(work, OWNER_BUFFERS, "big buffers", charge_total(inherited) - copies, 0);
    enter(work, OWNER_COPIED, "big buffers", copies, 0);
}

/* The counters tell how much is in use, but not whether the untouched pages are among that. */
static void split_workspace(const struct work *work)
{
    const struct tarn_reading *tarn = &work->process->tarn;
    double resident = work->own_workspace;
    double unused = (double)excess(tarn->footprint, tarn->live);
    double least = fmax(resident - (double)tarn->live, 0);
    double most = fmax(tarn->has_spills ? resident : fmin(unused, resident), least);
    double idle = fmin(fmax(resident * unused / fmax((double)tarn->footprint, 1), least), most);
    double doubt = fmax(idle - least, most - idle);
    enter(work, OWNER_BUFFERS, "big buffers", resident - idle, doubt);
    enter(work, OWNER_IDLE, WORKSPACE_IDLE, idle, doubt);
}

static void enter_area(struct work *work, const struct area *area)
{
    double bytes = charge_total(charge_of(work->process, area->start, area->start + area->size));
    /* A spare page may lie before a range. */
    uint64_t offset = area->start + area->size / 2 - work->workspace.base;
    if (offset < work->workspace.range)
        enter_workspace(work, area);
    else if (offset / 2 < work->workspace.range)
        enter_private(work, area,
                      work->process->tarn.has_spills ? OWNER_BUFFERS : OWNER_SMALL_BLOCKS,
                      "tarn's jemalloc, in use or free");
    else if (area->kind == AREA_HEAP)
        enter_private(work, area, OWNER_SMALL_BLOCKS, "malloc's heap, in use or free");
    else if (area->kind == AREA_OTHER)
        enter_private(work, area, OWNER_MAPPINGS, "anonymous mappings");
    else
        account_plain_area(work->ledger, work->reading, area, bytes);
}

void account_unrecorded(struct ledger *ledger, const struct reading *reading,
                        const struct process_reading *process)
{
    struct work work = {ledger,
                        reading,
                        process,
                        process->is_forked ? reading_find(reading, process->parent) : NULL,
                        process->tarn.workspace,
                        0};
    /* Until its first buffer a worker may have no counters, and all of its workspace is inherited.
     */
    if (process->tarn.footprint == 0 && work.workspace.own_base == 0 && work.parent != NULL) {
        work.workspace = work.parent->tarn.workspace;
        work.workspace.own_base = UINT64_MAX;
    }
    for (size_t index = 0; index < process->areas.count; index++)
        enter_area(&work, &process->areas.items[index]);
    split_workspace(&work);
}
