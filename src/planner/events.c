#include "planner/events.h"

#include "planner/sort.h"

tarn_status events_list(struct events *events, const tarn_pack_buffer *buffers, size_t count,
                        struct budget *budget)
{
    *events = (struct events){0};
    if (buffers == NULL && count != 0)
        return TARN_ERROR_INVALID;
    if (count > INT32_MAX)
        return TARN_ERROR_OVERFLOW;
    size_t present = 0;
    for (const tarn_pack_buffer *buffer = buffers; count != 0 && buffer < buffers + count;
         buffer++) {
        if (buffer->upper < buffer->lower ||
            (buffer->alignment != 0 && !is_power_of_two(buffer->alignment)))
            return TARN_ERROR_INVALID;
        present += takes_room(buffer);
    }
    if (!BUDGET_ALLOC(budget, events->all, 2 * present))
        return TARN_ERROR_NO_MEMORY;
    events->count = 2 * present;
    struct keyed *end = events->all;
    for (uint32_t index = 0; index < count; index++) {
        if (takes_room(&buffers[index])) {
            end[present] = (struct keyed){buffers[index].lower, index << 1 | 1};
            *end++ = (struct keyed){buffers[index].upper, index << 1};
        }
    }
    return sort_keyed(budget, events->all, events->count) ? TARN_OK : TARN_ERROR_NO_MEMORY;
}

/* The buffers in order of offset, as the leaves of a tree whose nodes say whether any below them
 * lives. A buffer can only collide with the nearest live one on either side. */
struct live_set {
    struct keyed *by_offset;
    uint32_t *places; /* by buffer */
    bool *is_live;
    size_t leaves;
};

static bool live_set_init(struct live_set *live_set, const size_t *offsets, size_t count,
                          struct budget *budget)
{
    *live_set = (struct live_set){.leaves = 1};
    while (live_set->leaves < count)
        live_set->leaves *= 2;
    if (!BUDGET_ALLOC(budget, live_set->by_offset, count) ||
        !BUDGET_ALLOC(budget, live_set->places, count) ||
        !BUDGET_ALLOC(budget, live_set->is_live, 2 * live_set->leaves))
        return false;
    for (uint32_t index = 0; index < count; index++)
        live_set->by_offset[index] = (struct keyed){offsets[index], index};
    if (!sort_keyed(budget, live_set->by_offset, count))
        return false;
    for (uint32_t place = 0; place < count; place++)
        live_set->places[live_set->by_offset[place].index] = place;
    return true;
}

static void set_live(struct live_set *live_set, uint32_t index, bool is_live)
{
    for (size_t at = live_set->leaves + live_set->places[index]; at != 0; at /= 2) {
        live_set->is_live[at] = is_live;
        if (live_set->is_live[at ^ 1])
            break;
    }
}

/* The nearest live buffer above or below, or NULL. */
static const struct keyed *nearest_live(const struct live_set *live_set, uint32_t index, bool above)
{
    size_t at = live_set->leaves + live_set->places[index];
    while (at > 1 && (at % 2 == above || !live_set->is_live[at ^ 1]))
        at /= 2;
    if (at == 1)
        return NULL;
    for (at ^= 1; at < live_set->leaves; at ^= !live_set->is_live[at])
        at = 2 * at + !above;
    return &live_set->by_offset[at - live_set->leaves];
}

tarn_status events_check(const struct events *events, const tarn_pack_buffer *buffers, size_t count,
                         const size_t *offsets, size_t *height, struct budget *budget)
{
    struct live_set live_set;
    tarn_status status =
        live_set_init(&live_set, offsets, count, budget) ? TARN_OK : TARN_ERROR_NO_MEMORY;
    *height = 0;
    for (size_t at = 0; at < events->count && status == TARN_OK; at++) {
        uint32_t index = event_buffer(events->all[at]);
        set_live(&live_set, index, event_is_start(events->all[at]));
        if (!event_is_start(events->all[at]))
            continue;
        const struct keyed *below = nearest_live(&live_set, index, false);
        const struct keyed *above = nearest_live(&live_set, index, true);
        size_t top;
        if (__builtin_add_overflow(offsets[index], buffers[index].size, &top))
            status = TARN_ERROR_OVERFLOW;
        else if (offsets[index] % max_size(buffers[index].alignment, 1) != 0 ||
                 (below != NULL && below->key + buffers[below->index].size > offsets[index]) ||
                 (above != NULL && above->key < top))
            status = TARN_ERROR_INVALID;
        *height = max_size(*height, top);
    }
    budget_free(live_set.is_live);
    budget_free(live_set.places);
    budget_free(live_set.by_offset);
    return status;
}
