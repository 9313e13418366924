#include "planner/problem.h"

#include <string.h>

#include "planner/sort.h"

/* Lifetimes can nest so that each split frees one item. Splitting stops after this many passes. */
#define MOST_SPLITTING_PASSES 64

/* A section ends where an end follows a start. Leaves the items at their buffers' indices. */
static tarn_status make_items(struct item *items, const tarn_pack_buffer *buffers,
                              const struct events *events, size_t alignment)
{
    size_t total = 0;
    uint32_t section = 0;
    for (size_t at = 0; at < events->count; at++) {
        uint32_t index = event_buffer(events->all[at]);
        if (!event_is_start(events->all[at])) {
            section += event_is_start(events->all[at - 1]);
            items[index].end = section;
            continue;
        }
        size_t own = max_size(buffers[index].alignment, alignment);
        if (buffers[index].size > SIZE_CEILING || own > SIZE_CEILING)
            return TARN_ERROR_OVERFLOW;
        items[index] = (struct item){.first = section,
                                     .size = align_up(buffers[index].size, alignment),
                                     .alignment = own,
                                     .buffer = index};
        total += buffers[index].size + own - 1;
        if (total > SIZE_CEILING)
            return TARN_ERROR_OVERFLOW;
    }
    return TARN_OK;
}

static bool sort_items(struct problem *problem, const struct item *by_buffer, size_t count,
                       struct budget *budget)
{
    struct keyed *order;
    if (!BUDGET_ALLOC(budget, order, count))
        return false;
    for (uint32_t index = 0; index < count; index++) {
        const struct item *item = &by_buffer[index];
        if (item->size != 0)
            order[problem->count++] =
                (struct keyed){(uint64_t)item->first << 32 | ~item->end, index};
    }
    bool done = sort_keyed(budget, order, problem->count) &&
                BUDGET_ALLOC(budget, problem->items, problem->count);
    for (uint32_t at = 0; done && at < problem->count; at++)
        problem->items[at] = by_buffer[order[at].index];
    budget_free(order);
    return done;
}

/* Pushed down as far as they go, all items start at multiples of the unit. */
static void divide_sizes(struct problem *problem)
{
    size_t unit = 0;
    size_t widest = 1;
    for (uint32_t at = 0; at < problem->count; at++) {
        unit = common_divisor(problem->items[at].size, unit);
        widest = max_size(widest, problem->items[at].alignment);
    }
    if (unit % widest != 0)
        unit = common_divisor(unit, widest);
    problem->unit = unit;
    for (uint32_t at = 0; at < problem->count; at++) {
        problem->items[at].size /= unit;
        problem->items[at].alignment = max_size(problem->items[at].alignment / unit, 1);
    }
}

/* The least height of the fullest section, counting only items of this alignment or more. All but
 * the highest of them are padded to it. */
static size_t padded_peak(const struct part *whole, size_t alignment, size_t *loads)
{
    memset(loads, 0, (whole->sections + (size_t)1) * sizeof *loads);
    const struct item *end = whole->items + whole->count;
    for (const struct item *item = whole->items; item < end; item++) {
        size_t padded = item->alignment >= alignment ? align_up(item->size, alignment) : 0;
        loads[item->first] += padded;
        loads[item->end] -= padded;
    }
    uint32_t fullest = 0;
    for (uint32_t section = 1; section < whole->sections; section++) {
        loads[section] += loads[section - 1];
        if (loads[section] > loads[fullest])
            fullest = section;
    }
    size_t spared = 0;
    for (const struct item *item = whole->items; item < end; item++) {
        if (item->alignment >= alignment && item->first <= fullest && fullest < item->end)
            spared = max_size(spared, align_up(item->size, alignment) - item->size);
    }
    return loads[fullest] - spared;
}

static bool find_bounds(struct problem *problem, struct budget *budget)
{
    struct part whole = {.items = problem->items, .count = problem->count};
    size_t alignments = 0;
    for (uint32_t at = 0; at < whole.count; at++) {
        whole.sections = (uint32_t)max_size(whole.sections, whole.items[at].end);
        alignments |= whole.items[at].alignment;
    }
    size_t *loads;
    if (!BUDGET_ALLOC(budget, loads, whole.sections + (size_t)1))
        return false;
    problem->bound = problem->peak = padded_peak(&whole, 1, loads);
    for (size_t alignment = 2; alignment <= alignments; alignment *= 2) {
        if ((alignments & alignment) != 0)
            problem->bound = max_size(problem->bound, padded_peak(&whole, alignment, loads));
    }
    budget_free(loads);
    return true;
}

/* Appends a part for each run of items that shares no section with the others. */
static bool add_parts(struct problem *problem, struct item *items, uint32_t count, size_t base,
                      struct budget *budget)
{
    for (uint32_t start = 0, at = 0; start < count; start = at) {
        uint32_t first = items[start].first;
        uint32_t end = items[start].end;
        for (; at < count && items[at].first < end; at++) {
            end = (uint32_t)max_size(end, items[at].end);
            items[at].first -= first;
            items[at].end -= first;
        }
        if (!BUDGET_RESERVE(budget, problem->parts, problem->part_count + 1))
            return false;
        problem->parts[problem->part_count++] = (struct part){
            .items = items + start, .count = at - start, .sections = end - first, .base = base};
    }
    return true;
}

/* How many of the first items can go below the rest, with no harm to any alignment. */
static uint32_t count_spanning(const struct part *part)
{
    size_t widest = 1;
    for (uint32_t at = 0; at < part->count; at++)
        widest = max_size(widest, part->items[at].alignment);
    uint32_t count = 0;
    while (count < part->count && item_span(&part->items[count]) == part->sections &&
           part->items[count].size % widest == 0)
        count++;
    return count;
}

static void stack_items(struct part *part)
{
    for (struct item *item = part->items; item < part->items + part->count; item++) {
        item->offset = align_up(part->height, item->alignment);
        part->height = item->offset + item->size;
    }
}

static bool split(struct problem *problem, struct budget *budget)
{
    if (!add_parts(problem, problem->items, problem->count, 0, budget))
        return false;
    size_t allowance = (size_t)problem->count * MOST_SPLITTING_PASSES;
    for (size_t index = 0; index < problem->part_count; index++) {
        struct part *part = &problem->parts[index];
        uint32_t count = part->count;
        allowance = excess(allowance, count);
        uint32_t spanning = allowance == 0 ? 0 : count_spanning(part);
        if (spanning != 0)
            part->count = spanning;
        stack_items(part);
        if (!add_parts(problem, part->items + part->count, count - part->count,
                       part->base + part->height, budget))
            return false;
    }
    return true;
}

tarn_status problem_build(struct problem *problem, const tarn_pack_buffer *buffers, size_t count,
                          const struct events *events, size_t alignment, struct budget *budget)
{
    *problem = (struct problem){.unit = 1};
    if (events->count == 0)
        return TARN_OK;
    struct item *by_buffer;
    if (!BUDGET_ALLOC(budget, by_buffer, count))
        return TARN_ERROR_NO_MEMORY;
    tarn_status status = make_items(by_buffer, buffers, events, alignment);
    if (status == TARN_OK && !sort_items(problem, by_buffer, count, budget))
        status = TARN_ERROR_NO_MEMORY;
    budget_free(by_buffer);
    if (status != TARN_OK)
        return status;
    divide_sizes(problem);
    return find_bounds(problem, budget) && split(problem, budget) ? TARN_OK : TARN_ERROR_NO_MEMORY;
}

void problem_free(struct problem *problem)
{
    budget_free(problem->items);
    budget_free(problem->parts);
}

size_t problem_height(const struct problem *problem)
{
    size_t height = 0;
    for (size_t index = 0; index < problem->part_count; index++)
        height = max_size(height, problem->parts[index].base + problem->parts[index].height);
    return height;
}

void problem_offsets(const struct problem *problem, size_t *offsets)
{
    for (size_t index = 0; index < problem->part_count; index++) {
        const struct part *part = &problem->parts[index];
        for (const struct item *item = part->items; item < part->items + part->count; item++)
            offsets[item->buffer] = (part->base + item->offset) * problem->unit;
    }
}

void part_offer(struct part *part, const size_t *offsets)
{
    size_t height = 0;
    for (uint32_t at = 0; at < part->count; at++)
        height = max_size(height, offsets[at] + part->items[at].size);
    if (height <= part->height) {
        part->height = height;
        for (uint32_t at = 0; at < part->count; at++)
            part->items[at].offset = offsets[at];
    }
}

void part_loads(const struct part *part, size_t *loads)
{
    memset(loads, 0, (part->sections + (size_t)1) * sizeof *loads);
    for (const struct item *item = part->items; item < part->items + part->count; item++) {
        loads[item->first] += item->size;
        loads[item->end] -= item->size;
    }
    for (uint32_t section = 0; section < part->sections; section++)
        loads[section + 1] += loads[section];
}
