#include "planner/events.h"

#include "planner/sort.h"

tarn_status events_list(struct events *events, const tarn_pack_buffer *buffers, size_t count,
                        struct work *work)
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
    if (!WORK_ALLOC(work, events->all, 2 * present))
        return TARN_ERROR_NO_MEMORY;
    events->count = 2 * present;
    struct keyed *end = events->all;
    for (uint32_t index = 0; index < count; index++) {
        if (takes_room(&buffers[index])) {
            end[present] = (struct keyed){buffers[index].lower, index << 1 | 1};
            *end++ = (struct keyed){buffers[index].upper, index << 1};
        }
    }
    return sort_keyed(work, events->all, events->count) ? TARN_OK : TARN_ERROR_NO_MEMORY;
}

/* The buffers in order of offset, as the leaves of a tree whose nodes say whether any below them
 * lives. A buffer can only collide with the nearest live one on either side. */
struct lineup {
    struct keyed *by_offset;
    uint32_t *places; /* by buffer */
    bool *lives;
    size_t leaves;
};

static bool lineup_init(struct lineup *lineup, const size_t *offsets, size_t count,
                        struct work *work)
{
    *lineup = (struct lineup){.leaves = 1};
    while (lineup->leaves < count)
        lineup->leaves *= 2;
    if (!WORK_ALLOC(work, lineup->by_offset, count) || !WORK_ALLOC(work, lineup->places, count) ||
        !WORK_ALLOC(work, lineup->lives, 2 * lineup->leaves))
        return false;
    for (uint32_t index = 0; index < count; index++)
        lineup->by_offset[index] = (struct keyed){offsets[index], index};
    if (!sort_keyed(work, lineup->by_offset, count))
        return false;
    for (uint32_t place = 0; place < count; place++)
        lineup->places[lineup->by_offset[place].index] = place;
    return true;
}

static void set_live(struct lineup *lineup, uint32_t index, bool lives)
{
    for (size_t at = lineup->leaves + lineup->places[index]; at != 0; at /= 2) {
        lineup->lives[at] = lives;
        if (lineup->lives[at ^ 1])
            break;
    }
}

/* The nearest live buffer above or below, or NULL. */
static const struct keyed *nearest_live(const struct lineup *lineup, uint32_t index, bool above)
{
    size_t at = lineup->leaves + lineup->places[index];
    while (at > 1 && (at % 2 == above || !lineup->lives[at ^ 1]))
        at /= 2;
    if (at == 1)
        return NULL;
    for (at ^= 1; at < lineup->leaves; at ^= !lineup->lives[at])
        at = 2 * at + !above;
    return &lineup->by_offset[at - lineup->leaves];
}

tarn_status events_check(const struct events *events, const tarn_pack_buffer *buffers, size_t count,
                         const size_t *offsets, size_t *height, struct work *work)
{
    struct lineup lineup;
    tarn_status status =
        lineup_init(&lineup, offsets, count, work) ? TARN_OK : TARN_ERROR_NO_MEMORY;
    *height = 0;
    for (size_t at = 0; at < events->count && status == TARN_OK; at++) {
        uint32_t index = event_buffer(events->all[at]);
        set_live(&lineup, index, event_is_start(events->all[at]));
        if (!event_is_start(events->all[at]))
            continue;
        const struct keyed *below = nearest_live(&lineup, index, false);
        const struct keyed *above = nearest_live(&lineup, index, true);
        size_t top;
        if (__builtin_add_overflow(offsets[index], buffers[index].size, &top))
            status = TARN_ERROR_OVERFLOW;
        else if (offsets[index] % max_size(buffers[index].alignment, 1) != 0 ||
                 (below != NULL && below->key + buffers[below->index].size > offsets[index]) ||
                 (above != NULL && above->key < top))
            status = TARN_ERROR_INVALID;
        *height = max_size(*height, top);
    }
    work_free(lineup.lives);
    work_free(lineup.places);
    work_free(lineup.by_offset);
    return status;
}
