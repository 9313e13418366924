#include "planner/events.h"

#include "base/tree.h"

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
    return work_sort(work, events->all, events->count) ? TARN_OK : TARN_ERROR_NO_MEMORY;
}

/* Live buffers are keyed by where they start and end. */
static bool collides(struct tree_node *live, struct tree_key range)
{
    const struct tree_node *below = tree_below(live, (struct tree_key){range.minor, 0});
    return below != NULL && below->key.minor > range.major;
}

tarn_status events_check(const struct events *events, const tarn_pack_buffer *buffers, size_t count,
                         const size_t *offsets, size_t *height, struct work *work)
{
    struct tree_node *nodes;
    if (!WORK_ALLOC(work, nodes, count))
        return TARN_ERROR_NO_MEMORY;
    struct tree_node *live = NULL;
    tarn_status status = TARN_OK;
    *height = 0;
    for (size_t at = 0; at < events->count && status == TARN_OK; at++) {
        uint32_t index = event_buffer(events->all[at]);
        struct tree_key range = {.major = offsets[index]};
        if (!event_is_start(events->all[at])) {
            tree_remove(&live, &nodes[index]);
        } else if (__builtin_add_overflow(range.major, buffers[index].size, &range.minor)) {
            status = TARN_ERROR_OVERFLOW;
        } else if (range.major % max_size(buffers[index].alignment, 1) != 0 ||
                   collides(live, range)) {
            status = TARN_ERROR_INVALID;
        } else {
            nodes[index].key = range;
            tree_insert(&live, &nodes[index]);
            *height = max_size(*height, range.minor);
        }
    }
    work_free(nodes);
    return status;
}
