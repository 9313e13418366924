#include "planner/sort.h"

#include <string.h>

static void insertion_sort(struct keyed *entries, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        struct keyed entry = entries[next];
        size_t at = next;
        for (; at > 0 && entries[at - 1].key > entry.key; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

static void sort_by_byte(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t at = 0; at < count; at++)
        starts[(uint8_t)(from[at].key >> shift) + 1]++;
    for (size_t byte = 1; byte < COUNT_OF(starts); byte++)
        starts[byte] += starts[byte - 1];
    for (size_t at = 0; at < count; at++)
        to[starts[(uint8_t)(from[at].key >> shift)]++] = from[at];
}

bool sort_keyed(struct budget *budget, struct keyed *entries, size_t count)
{
    if (count <= 48) {
        insertion_sort(entries, count);
        budget->steps += count * count / 8;
        return true;
    }
    struct keyed *spare;
    if (!BUDGET_ALLOC(budget, spare, count))
        return false;
    uint64_t varying = 0;
    for (size_t at = 0; at < count; at++)
        varying |= entries[at].key ^ entries[0].key;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        sort_by_byte(entries, spare, count, shift);
        memcpy(entries, spare, count * sizeof *entries);
        budget->steps += 2 * count + 128;
    }
    budget_free(spare);
    return true;
}
