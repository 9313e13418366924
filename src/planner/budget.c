#include "planner/budget.h"

#include <string.h>

#include "base/clock.h"
#include "base/meta.h"

#define STEPS_PER_CLOCK_READ 50000

struct budget budget_start(uint64_t timeout_ns)
{
    struct budget budget = {.step_limit = UINT64_MAX};
    if (timeout_ns != 0 && __builtin_add_overflow(clock_now(), timeout_ns, &budget.deadline))
        budget.deadline = 0;
    return budget;
}

bool budget_is_spent(struct budget *budget)
{
    if (budget->deadline != 0 && budget->steps >= budget->next_clock_read) {
        budget_defer_clock(budget, STEPS_PER_CLOCK_READ);
        budget->timed_out = clock_now() >= budget->deadline;
    }
    return budget->timed_out || budget->out_of_memory || budget->steps >= budget->step_limit;
}

/* An array follows the number of its bytes, which meta_free wants back. */
static size_t *header_of(void *array)
{
    return (size_t *)array - 1;
}

void *budget_alloc(struct budget *budget, size_t count, size_t size)
{
    size_t *header = meta_alloc(sizeof *header + count * size);
    if (header == NULL) {
        budget->out_of_memory = true;
        return NULL;
    }
    *header = count * size;
    budget->steps += 16 + *header / 64;
    return header + 1;
}

void budget_free(void *array)
{
    if (array != NULL)
        meta_free(header_of(array), sizeof(size_t) + *header_of(array));
}

void *budget_reserve(struct budget *budget, void *array, size_t count, size_t size)
{
    size_t held = array == NULL ? 0 : *header_of(array);
    if (array != NULL && count * size <= held)
        return array;
    void *larger = budget_alloc(budget, 2 * count, size);
    if (larger == NULL)
        return array;
    if (array != NULL)
        memcpy(larger, array, held);
    budget_free(array);
    return larger;
}
