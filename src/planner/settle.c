#include "planner/settle.h"

/* An item is long-lived if it misses at most one section in so many. The boldest comes first. */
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

bool settle_part(const struct part *part, size_t capacity, struct problem *settled,
                 struct work *work)
{
    *settled = (struct problem){0};
    tarn_pack_buffer *buffers;
    if (!WORK_ALLOC(work, buffers, part->count))
        return false;
    bool done = false;
    for (size_t at = 0; at < COUNT_OF(ONE_IN) && !done; at++) {
        if (work_is_over(work) || !list_buffers(part, ONE_IN[at], buffers))
            break;
        problem_free(settled);
        *settled = (struct problem){0};
        struct events events;
        done = events_list(&events, buffers, part->count, work) == TARN_OK &&
               problem_build(settled, buffers, part->count, &events, 1, work) == TARN_OK &&
               settled->bound * settled->unit <= capacity;
        work_free(events.all);
    }
    work_free(buffers);
    return done;
}

void settle_offer(struct part *part, const struct problem *settled, struct work *work)
{
    size_t *offsets;
    if (!WORK_ALLOC(work, offsets, part->count))
        return;
    problem_offsets(settled, offsets);
    part_offer(part, offsets);
    work_free(offsets);
}
