#include "planner/work.h"

#include <string.h>

#include "base/clock.h"
#include "base/meta.h"

#define STEPS_PER_LOOK 50000

struct work work_start(uint64_t timeout_ns)
{
    struct work work = {.step_limit = UINT64_MAX};
    if (timeout_ns != 0 && __builtin_add_overflow(clock_now(), timeout_ns, &work.deadline))
        work.deadline = 0;
    return work;
}

bool work_is_over(struct work *work)
{
    if (work->deadline != 0 && work->steps >= work->next_look) {
        work_defer_clock(work, STEPS_PER_LOOK);
        work->timed_out = clock_now() >= work->deadline;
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
