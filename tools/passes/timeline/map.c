#include "passes/timeline/map.h"

#include <stdlib.h>

#include "base/arith.h"

#define STEPS_PER_DOUBLING 4
#define LOTS 32
#define RANKS (2 * 65 * STEPS_PER_DOUBLING * LOTS)

static size_t rough_log(uint64_t value)
{
    if (value < STEPS_PER_DOUBLING)
        return value;
    size_t shift = 61 - (size_t)__builtin_clzl(value);
    return shift * STEPS_PER_DOUBLING + (value >> shift);
}

/* Rises with the buffer's area on the map. Equals draw lots, or the first requests would look
 * unlike the rest. Counting by rank spares a sort. */
static size_t rank_of(const struct lifetime *lifetime)
{
    size_t area = rough_log(lifetime->size) + rough_log(lifetime->end - lifetime->start);
    return area * LOTS + scramble(lifetime->start) % LOTS;
}

void map_thin(struct map *map, size_t most)
{
    if (map->buffers.count <= most)
        return;
    struct lifetime *buffers = map->buffers.items;
    size_t older = map->buffers.count - most / 3;
    uint32_t counts[RANKS] = {0};
    for (size_t index = 0; index < older; index++)
        counts[rank_of(&buffers[index])]++;

    size_t room = most - most / 3;
    size_t least = RANKS - 1;
    for (; counts[least] <= room; least--)
        room -= counts[least];

    size_t kept = 0;
    for (size_t index = 0; index < map->buffers.count; index++) {
        size_t rank = index < older ? rank_of(&buffers[index]) : RANKS;
        if (rank > least || (rank == least && room != 0)) {
            room -= rank == least;
            buffers[kept++] = buffers[index];
        } else {
            map->left_out++;
            map->whole_from = max_size(map->whole_from, buffers[index].end);
        }
    }
    map->buffers.count = kept;
}

void map_add(struct map *map, const struct lifetime *lifetime)
{
    if (map->buffers.count == 2 * MAP_MAX_BUFFERS)
        map_thin(map, MAP_MAX_BUFFERS);
    if (map->buffers.count == map->buffers.capacity)
        *ARRAY_PUSH(map->buffers) = *lifetime;
    else
        map->buffers.items[map->buffers.count++] = *lifetime;
}

void map_shrink(struct map *map)
{
    struct lifetime *roomy = map->buffers.items;
    if (roomy == NULL)
        return;
    map->buffers.items = must_copy(roomy, map->buffers.count * sizeof *roomy);
    map->buffers.capacity = map->buffers.count;
    free(roomy);
}
