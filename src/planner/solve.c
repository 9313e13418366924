#include "planner/solve.h"

#include "planner/board.h"
#include "planner/greedy.h"
#include "planner/search.h"
#include "planner/skyline.h"

#define FIRST_PATIENCE UINT64_C(1000000)
#define MOST_PATIENCE (UINT64_C(1) << 60)
#define HALVINGS_PER_ROUND 3

struct solver {
    struct problem *problem;
    const tarn_pack_options *options;
    struct work *work;
};

static size_t top_of(const struct part *part)
{
    return part->base + part->height;
}

/* The height at which to stop. It rises with the bound. */
static size_t goal_of(const struct solver *solver)
{
    size_t bound = solver->problem->bound;
    if (solver->options->capacity != TARN_NO_LIMIT)
        return max_size(bound, solver->options->capacity / solver->problem->unit);
    double spare = (double)bound * solver->options->tolerance;
    return bound + (spare < (double)SIZE_CEILING ? (size_t)spare : SIZE_CEILING);
}

static void apply_heuristics(const struct solver *solver)
{
    struct part *parts = solver->problem->parts;
    struct part *end = parts + solver->problem->part_count;
    size_t goal = goal_of(solver);
    for (struct part *part = parts; part < end; part++) {
        if (top_of(part) > goal)
            greedy_online(part, solver->work);
    }
    for (enum order order = ORDER_SPAN; order <= ORDER_SIZE; order++) {
        for (struct part *part = parts; part < end && !work_is_over(solver->work); part++) {
            if (top_of(part) > goal && order == ORDER_SIZE)
                greedy_by_size(part, solver->work);
            else if (top_of(part) > goal)
                skyline_pack(part, order, false, solver->work);
        }
    }
}

/* For a part that is too crowded to search: more skylines, in shaken orders. */
static enum verdict shake_part(struct part *part, size_t capacity, uint64_t patience,
                               struct work *work)
{
    uint64_t limit = work_after(work, patience);
    while (part->height > capacity && work->steps < limit && !work_is_over(work))
        skyline_pack(part, work_random(work, 2) == 0 ? ORDER_SPAN : ORDER_AREA, true, work);
    return part->height <= capacity ? VERDICT_FITS : VERDICT_OPEN;
}

/* Tries to bring every part down to the target, and stops at the first that stays above. */
static enum verdict reach(const struct solver *solver, size_t target, uint64_t patience)
{
    struct problem *problem = solver->problem;
    solver->work->steps += problem->part_count;
    for (struct part *part = problem->parts; part < problem->parts + problem->part_count; part++) {
        if (top_of(part) <= target)
            continue;
        if (work_is_over(solver->work))
            return VERDICT_OPEN;
        size_t capacity = excess(target, part->base);
        enum verdict verdict = board_is_affordable(part)
                                   ? search_part(part, capacity, patience, solver->work)
                                   : shake_part(part, capacity, patience, solver->work);
        if (verdict == VERDICT_IMPOSSIBLE)
            problem->bound = target + 1;
        if (verdict != VERDICT_FITS)
            return verdict;
    }
    return VERDICT_FITS;
}

/* Each round tries the goal, then halves the range between the heights that it missed and the one
 * that it has. The next round has more patience. */
static void find_lowest(const struct solver *solver)
{
    for (uint64_t patience = FIRST_PATIENCE;; patience = min_size(3 * patience, MOST_PATIENCE)) {
        size_t missed = 0;
        for (unsigned misses = 0; misses <= HALVINGS_PER_ROUND;) {
            size_t height = problem_height(solver->problem);
            size_t goal = goal_of(solver);
            if (height <= goal || work_is_over(solver->work))
                return;
            size_t from = max_size(goal, missed + 1);
            if (from >= height)
                break;
            size_t target = missed == 0 ? goal : from + (height - 1 - from) / 2;
            enum verdict verdict = reach(solver, target, patience);
            missed = verdict == VERDICT_FITS ? missed : target;
            misses += verdict == VERDICT_OPEN;
        }
    }
}

uint64_t solve(struct problem *problem, const tarn_pack_options *options, struct work *work)
{
    struct solver solver = {problem, options, work};
    apply_heuristics(&solver);
    uint64_t start = work->steps;
    work->step_limit = work_after(work, options->steps);
    if (options->capacity == TARN_NO_LIMIT)
        find_lowest(&solver);
    else if (options->capacity / problem->unit >= problem->bound && options->steps != 0)
        reach(&solver, goal_of(&solver), MOST_PATIENCE);
    return work->steps - start;
}
