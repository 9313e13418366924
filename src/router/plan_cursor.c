#include "router/plan_cursor.h"

#include <string.h>

#define NO_STEP SIZE_MAX

/* A step this close to the expected one needs no other evidence. */
#define NEAR 8
#define MOST_CANDIDATES 64

/* After so many misses in a row, the program is doing something else. Loading gets more patience,
 * since imports and logging differ from run to run. */
#define LOST_IN_CYCLE 4
#define LOST_IN_LOADING 1024

/* Below this fraction of the plan's height, a buffer costs little apart and may stay for good. */
#define SMALL_SHARE 16

static size_t cycle_start(const struct plan *plan)
{
    return plan->step_count - plan->cycle_length;
}

/* Where a step of this size and number stands in by_size, or would. */
static size_t rank_of(const struct plan *plan, uint64_t size, size_t number)
{
    size_t low = 0;
    for (size_t high = plan->step_count; low < high;) {
        size_t middle = (low + high) / 2;
        size_t other = plan->by_size[middle];
        if (plan->steps[other].size < size || (plan->steps[other].size == size && other < number))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many of the latest gets agree with the steps that lead up to this one. */
static size_t agreement(const struct plan_cursor *cursor, const struct plan *plan, size_t number)
{
    size_t age = 0;
    for (; age < PLAN_CURSOR_HISTORY && number != NO_STEP; age++) {
        if (plan->steps[number].size != cursor->recent[age])
            break;
        number = number == cycle_start(plan) ? plan->step_count - 1 : number - 1;
    }
    return age;
}

/* From the expected step. Going back costs a little more than skipping ahead. */
static size_t distance_to(const struct plan_cursor *cursor, const struct plan *plan, size_t number)
{
    if (number >= cursor->next)
        return number - cursor->next;
    size_t back = cursor->next - number;
    bool in_cycle = cursor->next >= cycle_start(plan);
    if (in_cycle && number < cycle_start(plan))
        return plan->step_count + back;
    size_t around = in_cycle ? plan->cycle_length - back : plan->step_count + back;
    return back <= NEAR / 2 ? min_size(2 * back, around) : around;
}

static size_t search(const struct plan_cursor *cursor, const struct plan *plan, uint64_t size)
{
    size_t first = rank_of(plan, size, 0);
    size_t end = rank_of(plan, size, NO_STEP);
    if (first == end)
        return NO_STEP;
    size_t ahead = rank_of(plan, size, excess(cursor->next, NEAR));
    size_t in_cycle = rank_of(plan, size, cycle_start(plan));
    /* Of too many candidates, those of the cycle are the ones to come round to. */
    size_t again = end - first > MOST_CANDIDATES && in_cycle < ahead ? in_cycle : first;

    size_t best = NO_STEP;
    size_t best_agreement = 0;
    size_t best_distance = 0;
    for (size_t tried = 0; tried < min_size(end - again, MOST_CANDIDATES); tried++, ahead++) {
        size_t number = plan->by_size[ahead < end ? ahead : ahead - (end - again)];
        size_t agrees = agreement(cursor, plan, number);
        size_t distance = distance_to(cursor, plan, number);
        if (agrees > best_agreement || (agrees == best_agreement && distance < best_distance)) {
            best = number;
            best_agreement = agrees;
            best_distance = distance;
        }
    }
    bool is_unique = end - (cursor->next >= cycle_start(plan) ? in_cycle : first) == 1;
    return best_distance <= NEAR || best_agreement >= 2 || is_unique ? best : NO_STEP;
}

static bool is_over(const struct plan_cursor *cursor, const struct plan *plan)
{
    return plan->cycle_length == 0 &&
           (cursor->next == plan->step_count || cursor->misses >= LOST_IN_LOADING);
}

const struct plan_step *plan_cursor_advance(struct plan_cursor *cursor, const struct plan *plan,
                                            uint64_t size)
{
    if (is_over(cursor, plan))
        return NULL;
    memmove(cursor->recent + 1, cursor->recent, sizeof cursor->recent - sizeof size);
    cursor->recent[0] = size;
    size_t number = cursor->next;
    if (number == plan->step_count || plan->steps[number].size != size)
        number = search(cursor, plan, size);
    if (number == NO_STEP) {
        cursor->misses++;
        return NULL;
    }
    cursor->misses = 0;
    cursor->next = number + 1 == plan->step_count ? cycle_start(plan) : number + 1;
    return &plan->steps[number];
}

bool plan_cursor_keeps_apart(const struct plan_cursor *cursor, const struct plan *plan,
                             uint64_t size)
{
    size_t patience = cursor->next >= cycle_start(plan) ? LOST_IN_CYCLE : LOST_IN_LOADING;
    return !is_over(cursor, plan) &&
           (cursor->misses < patience || size < plan->height / SMALL_SHARE);
}
