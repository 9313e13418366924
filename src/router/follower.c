#include "router/follower.h"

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
static size_t agreement(const struct follower *follower, const struct plan *plan, size_t number)
{
    size_t age = 0;
    for (; age < FOLLOWER_MEMORY && number != NO_STEP; age++) {
        if (plan->steps[number].size != follower->recent[age])
            break;
        number = number == cycle_start(plan) ? plan->step_count - 1 : number - 1;
    }
    return age;
}

/* From the expected step. Going back costs a little more than skipping ahead. */
static size_t distance_to(const struct follower *follower, const struct plan *plan, size_t number)
{
    if (number >= follower->next)
        return number - follower->next;
    size_t back = follower->next - number;
    bool in_cycle = follower->next >= cycle_start(plan);
    if (in_cycle && number < cycle_start(plan))
        return plan->step_count + back;
    size_t around = in_cycle ? plan->cycle_length - back : plan->step_count + back;
    return back <= NEAR / 2 ? min_size(2 * back, around) : around;
}

static size_t search(const struct follower *follower, const struct plan *plan, uint64_t size)
{
    size_t first = rank_of(plan, size, 0);
    size_t end = rank_of(plan, size, NO_STEP);
    if (first == end)
        return NO_STEP;
    size_t ahead = rank_of(plan, size, excess(follower->next, NEAR));
    size_t in_cycle = rank_of(plan, size, cycle_start(plan));
    /* Of too many candidates, those of the cycle are the ones to come round to. */
    size_t again = end - first > MOST_CANDIDATES && in_cycle < ahead ? in_cycle : first;

    size_t best = NO_STEP;
    size_t best_agreement = 0;
    size_t best_distance = 0;
    for (size_t tried = 0; tried < min_size(end - again, MOST_CANDIDATES); tried++, ahead++) {
        size_t number = plan->by_size[ahead < end ? ahead : ahead - (end - again)];
        size_t agrees = agreement(follower, plan, number);
        size_t distance = distance_to(follower, plan, number);
        if (agrees > best_agreement || (agrees == best_agreement && distance < best_distance)) {
            best = number;
            best_agreement = agrees;
            best_distance = distance;
        }
    }
    bool is_unique = end - (follower->next >= cycle_start(plan) ? in_cycle : first) == 1;
    return best_distance <= NEAR || best_agreement >= 2 || is_unique ? best : NO_STEP;
}

static bool is_over(const struct follower *follower, const struct plan *plan)
{
    return plan->cycle_length == 0 &&
           (follower->next == plan->step_count || follower->misses >= LOST_IN_LOADING);
}

const struct plan_step *follower_advance(struct follower *follower, const struct plan *plan,
                                         uint64_t size)
{
    if (is_over(follower, plan))
        return NULL;
    memmove(follower->recent + 1, follower->recent, sizeof follower->recent - sizeof size);
    follower->recent[0] = size;
    size_t number = follower->next;
    if (number == plan->step_count || plan->steps[number].size != size)
        number = search(follower, plan, size);
    if (number == NO_STEP) {
        follower->misses++;
        return NULL;
    }
    follower->misses = 0;
    follower->next = number + 1 == plan->step_count ? cycle_start(plan) : number + 1;
    return &plan->steps[number];
}

bool follower_keeps_apart(const struct follower *follower, const struct plan *plan, uint64_t size)
{
    size_t patience = follower->next >= cycle_start(plan) ? LOST_IN_CYCLE : LOST_IN_LOADING;
    return !is_over(follower, plan) &&
           (follower->misses < patience || size < plan->height / SMALL_SHARE);
}
