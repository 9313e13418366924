#include "live/pagemap.h"

#include <unistd.h>

#include "base/arith.h"

#define PRESENT (UINT64_C(1) << 63)
#define EXCLUSIVE (UINT64_C(1) << 56)

#define MOST_RUNS 2048 /* in one area */

/* The file has a word for every page, so an area that is nearly all reserved is not read. */
static bool is_worth_reading(struct residency area)
{
    bool is_uniform = area.resident == area.size && area.proportional == area.resident;
    return !is_uniform && area.size <= 4 * GIB + 64 * area.resident;
}

/* Joins short neighbours, so that a chequered area takes bounded room. */
static void coarsen(struct process_reading *process, size_t first, uint64_t granule)
{
    struct page_run *runs = process->runs.items;
    size_t last = first;
    for (size_t index = first + 1; index < process->runs.count; index++) {
        uint64_t joined = runs[index].start + runs[index].size - runs[last].start;
        if (joined > granule) {
            runs[++last] = runs[index];
            continue;
        }
        runs[last].size = joined;
        runs[last].exclusive += runs[index].exclusive;
        runs[last].shared += runs[index].shared;
    }
    process->runs.count = last + 1;
}

static void read_runs(struct process_reading *process, int pagemap, struct residency area)
{
    size_t first = process->runs.count;
    uint64_t page = (uint64_t)getpagesize();
    uint64_t granule = page;
    uint64_t entries[2048];
    uint64_t state = 0;
    struct page_run *run = NULL;
    for (uint64_t at = area.start; at < area.start + area.size;) {
        size_t wanted = min_size(COUNT_OF(entries), (area.start + area.size - at) / page);
        ssize_t length =
            pread(pagemap, entries, wanted * sizeof *entries, (off_t)(at / page * sizeof *entries));
        if (length < (ssize_t)sizeof *entries)
            return;
        for (size_t index = 0; index < (size_t)length / sizeof *entries; index++, at += page) {
            uint64_t before = state;
            state = entries[index] & (PRESENT | EXCLUSIVE);
            if ((state & PRESENT) == 0)
                continue;
            if (state != before || run == NULL) {
                while (process->runs.count - first >= MOST_RUNS)
                    coarsen(process, first, granule *= 2);
                run = ARRAY_PUSH(process->runs);
                *run = (struct page_run){.start = at};
            }
            run->size += page;
            *(state == PRESENT ? &run->shared : &run->exclusive) += page;
        }
    }
}

void pagemap_add_runs(struct process_reading *process, int pagemap, struct residency area)
{
    size_t first = process->runs.count;
    if (pagemap >= 0 && is_worth_reading(area))
        read_runs(process, pagemap, area);
    if (process->runs.count == first) {
        uint64_t exclusive = area.proportional == area.resident ? area.resident : 0;
        *ARRAY_PUSH(process->runs) =
            (struct page_run){area.start, area.size, exclusive, area.proportional - exclusive};
        return;
    }

    /* Only root learns how many processes share a page, but smaps has the area's sum. */
    double exclusive = 0;
    double shared = 0;
    for (size_t index = first; index < process->runs.count; index++) {
        exclusive += (double)process->runs.items[index].exclusive;
        shared += (double)process->runs.items[index].shared;
    }
    double left = (double)excess(area.proportional, (uint64_t)exclusive);
    double share = left < shared ? left / shared : 1;
    for (size_t index = first; index < process->runs.count; index++) {
        struct page_run *run = &process->runs.items[index];
        run->shared = (uint64_t)((double)run->shared * share);
    }
}
