#include "passes/account/segments.h"

#include <stdlib.h>

#define MOST_NESTED 32

static uint64_t end_of(const struct held *held)
{
    return held->holding->address + held->holding->size;
}

static bool comes_before(const struct held *a, const struct held *b)
{
    bool is_mapping = a->holding->source.kind == DOMAIN_MAPPINGS;
    if (a->generation != b->generation)
        return a->generation < b->generation;
    if (is_mapping != (b->holding->source.kind == DOMAIN_MAPPINGS))
        return !is_mapping;
    return a->holding->made > b->holding->made;
}

/* Goes up through the addresses, with the allocations that cover the current one. */
struct sweep {
    const struct held *next, *last;
    const struct held *open[MOST_NESTED];
    size_t count;
};

/* Returns the allocation at the segment's start, and shortens it to where that could change. */
static const struct held *advance(struct sweep *sweep, struct segment *segment)
{
    const struct held *top = NULL;
    for (size_t index = sweep->count; index-- != 0;)
        if (end_of(sweep->open[index]) <= segment->start)
            sweep->open[index] = sweep->open[--sweep->count];
    for (; sweep->next != sweep->last; sweep->next++) {
        const struct holding *holding = sweep->next->holding;
        if (is_sample(holding))
            continue;
        if (holding->address > segment->start) {
            segment->end = min_size(segment->end, holding->address);
            break;
        }
        if (end_of(sweep->next) > segment->start && sweep->count < MOST_NESTED)
            sweep->open[sweep->count++] = sweep->next;
    }
    for (size_t index = 0; index < sweep->count; index++)
        if (top == NULL || comes_before(sweep->open[index], top))
            top = sweep->open[index];
    if (top != NULL)
        segment->end = min_size(segment->end, end_of(top));
    return top;
}

static struct sweep sweep_over(const struct held *all, size_t count)
{
    return (struct sweep){.next = all, .last = count != 0 ? all + count : all};
}

struct segments segments_of(const struct process_reading *process, const struct lineage *lineage)
{
    struct segments segments = {0};
    struct sweep live = sweep_over(lineage->all.items, lineage->all.count);
    struct sweep freed = sweep_over(lineage->freed.items, lineage->freed.count);
    for (size_t index = 0; index < process->areas.count; index++) {
        const struct area *area = &process->areas.items[index];
        for (uint64_t at = area->start; at < area->start + area->size;) {
            struct segment *segment = ARRAY_PUSH(segments.all);
            *segment = (struct segment){at, area->start + area->size, area, NULL, NULL};
            segment->held = advance(&live, segment);
            segment->last_user = segment->held == NULL ? advance(&freed, segment) : NULL;
            at = segment->end;
        }
    }
    return segments;
}

static int place_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct segment *segment = item;
    return (address >= segment->end) - (address < segment->start);
}

const struct segment *segments_find(const struct segments *segments, uint64_t address)
{
    if (segments->all.count == 0)
        return NULL;
    return bsearch(&address, segments->all.items, segments->all.count, sizeof(struct segment),
                   place_address);
}

size_t first_run_from(const struct process_reading *process, uint64_t address)
{
    const struct page_run *runs = process->runs.items;
    size_t low = 0;
    for (size_t high = process->runs.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (runs[middle].start + runs[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct charge charge_of(const struct process_reading *process, uint64_t start, uint64_t end)
{
    struct charge charge = {0};
    for (size_t index = first_run_from(process, start);
         index < process->runs.count && process->runs.items[index].start < end; index++) {
        const struct page_run *run = &process->runs.items[index];
        double part =
            (double)(min_size(end, run->start + run->size) - max_size(start, run->start)) /
            (double)run->size;
        charge.exclusive += part * (double)run->exclusive;
        charge.shared += part * (double)run->shared;
    }
    return charge;
}
