#include "planner/work.h"

#include <string.h>
#include <time.h>

#include "base/meta.h"

#define STEPS_PER_LOOK 50000

static uint64_t work_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

struct work work_start(uint64_t timeout_ns)
{
    struct work work = {.step_limit = UINT64_MAX};
    if (timeout_ns != 0 && __builtin_add_overflow(work_clock(), timeout_ns, &work.deadline))
        work.deadline = 0;
    return work;
}

bool work_is_over(struct work *work)
{
    if (work->deadline != 0 && work->steps >= work->next_look) {
        work_defer_clock(work, STEPS_PER_LOOK);
        work->timed_out = work_clock() >= work->deadline;
    }
    return work->timed_out || work->out_of_memory || work->steps >= work->step_limit;
}

/* An array follows the number of its bytes, which meta_free wants back. */
static size_t *header_of(void *array)
{
    return (size_t *)array - 1;
}

void *work_alloc(struct work *work, size_t count, size_t size)
{
    size_t *header = meta_alloc(sizeof *header + count * size);
    if (header == NULL) {
        work->out_of_memory = true;
        return NULL;
    }
    *header = count * size;
    work->steps += 16 + *header / 64;
    return header + 1;
}

void work_free(void *array)
{
    if (array != NULL)
        meta_free(header_of(array), sizeof(size_t) + *header_of(array));
}

void *work_reach(struct work *work, void *array, size_t count, size_t size)
{
    size_t held = array == NULL ? 0 : *header_of(array);
    if (array != NULL && count * size <= held)
        return array;
    void *larger = work_alloc(work, 2 * count, size);
    if (larger == NULL)
        return array;
    if (array != NULL)
        memcpy(larger, array, held);
    work_free(array);
    return larger;
}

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

bool work_sort(struct work *work, struct keyed *entries, size_t count)
{
    if (count <= 48) {
        insertion_sort(entries, count);
        work->steps += count * count / 8;
        return true;
    }
    struct keyed *spare;
    if (!WORK_ALLOC(work, spare, count))
        return false;
    uint64_t varying = 0;
    for (size_t at = 0; at < count; at++)
        varying |= entries[at].key ^ entries[0].key;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        sort_by_byte(entries, spare, count, shift);
        memcpy(entries, spare, count * sizeof *entries);
        work->steps += 2 * count + 128;
    }
    work_free(spare);
    return true;
}
