#include "planner/long_lived.h"

/* An item is long-lived if it misses at most one section in so many. The loosest is first. */
static const uint32_t ONE_IN[] = {2, 8, 64};

/* Returns whether any lifetime grew. */
static bool list_buffers(const struct part *part, uint32_t one_in, tarn_pack_buffer *buffers)
{
    bool grew = false;
    for (uint32_t at = 0; at < part->count; at++) {
        const struct item *item = &part->items[at];
        buffers[at] = (tarn_pack_buffer){item->first, item->end, item->size, item->alignment};
        size_t missed = part->sections - item_span(item);
        if (missed != 0 && missed <= part->sections / one_in) {
            buffers[at].lower = 0;
            buffers[at].upper = part->sections;
            grew = true;
        }
    }
    return grew;
}

bool long_lived_extend(const struct part *part, size_t capacity, struct problem *extended,
                       struct budget *budget)
{
    *extended = (struct problem){0};
    tarn_pack_buffer *buffers;
    if (!BUDGET_ALLOC(budget, buffers, part->count))
        return false;
    bool done = false;
    for (size_t at = 0; at < COUNT_OF(ONE_IN) && !done; at++) {
        if (budget_is_spent(budget) || !list_buffers(part, ONE_IN[at], buffers))
            break;
        problem_free(extended);
        *extended = (struct problem){0};
        struct events events;
        done = events_list(&events, buffers, part->count, budget) == TARN_OK &&
               problem_build(extended, buffers, part->count, &events, 1, budget) == TARN_OK &&
               extended->bound * extended->unit <= capacity;
        budget_free(events.all);
    }
    budget_free(buffers);
    return done;
}

void long_lived_offer(struct part *part, const struct problem *extended, struct budget *budget)
{
    size_t *offsets;
    if (!BUDGET_ALLOC(budget, offsets, part->count))
        return;
    problem_offsets(extended, offsets);
    part_offer(part, offsets);
    budget_free(offsets);
}
