#include "planner/solve.h"

#include "planner/board.h"
#include "planner/greedy.h"
#include "planner/search.h"
#include "planner/settle.h"
#include "planner/skyline.h"

#define FIRST_PATIENCE UINT64_C(1000000)
#define SETTLED_PATIENCE (10 * FIRST_PATIENCE)
#define MOST_PATIENCE (UINT64_C(1) << 60)
#define HALVINGS_PER_ROUND 3
#define LONG_COUNT 2048 /* items, from which a search that fails has wasted much */

/* The first skyline gains so much that it may overrun a time-out by this. */
#define GRACE_STEPS UINT64_C(50000000)

/* Of skyline_refine. */
#define QUICK_ROUNDS 3
#define LEAST_ROUNDS 16
#define STEPS_PER_ITEM 200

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

/* In the order in which they run. */
enum heuristic {
    HEURISTIC_BY_CLASS,
    HEURISTIC_SKYLINE,
    HEURISTIC_REFINED,
    HEURISTIC_BY_SIZE,
    HEURISTIC_COUNT
};

static void apply_heuristics(const struct solver *solver)
{
    struct problem *problem = solver->problem;
    struct work *work = solver->work;
    size_t goal = goal_of(solver);
    for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++) {
        work_defer_clock(work, heuristic == HEURISTIC_SKYLINE ? GRACE_STEPS : 0);
        for (size_t index = 0; index < problem->part_count; index++) {
            struct part *part = &problem->parts[index];
            if (top_of(part) <= goal || (heuristic != HEURISTIC_BY_CLASS && work_is_over(work)))
                continue;
            if (heuristic == HEURISTIC_BY_CLASS)
                greedy_by_class(part, work);
            else if (heuristic == HEURISTIC_SKYLINE)
                skyline_pack(part, ORDER_AREA, work);
            else if (heuristic == HEURISTIC_REFINED)
                skyline_refine(part, excess(goal, part->base), QUICK_ROUNDS, work);
            else
                greedy_by_size(part, work);
        }
    }
}

/* For a part that is too crowded to search. */
static enum verdict refine_part(struct part *part, size_t capacity, uint64_t patience,
                                struct work *work)
{
    skyline_refine(part, capacity, LEAST_ROUNDS + patience / part->count / STEPS_PER_ITEM, work);
    return part->height <= capacity ? VERDICT_FITS : VERDICT_OPEN;
}

/* Tries to bring every part down to the target. It stops at the first that stays above, unless the
 * effort is yielding: then that part's height is the target for the rest. */
static enum verdict reach(const struct solver *solver, size_t target, struct effort effort)
{
    struct problem *problem = solver->problem;
    solver->work->steps += problem->part_count;
    enum verdict overall = VERDICT_FITS;
    for (size_t index = 0; index < problem->part_count; index++) {
        struct part *part = &problem->parts[index];
        if (top_of(part) <= target)
            continue;
        if (work_is_over(solver->work))
            return VERDICT_OPEN;
        size_t capacity = excess(target, part->base);
        enum verdict verdict = board_is_affordable(part)
                                   ? search_part(part, capacity, effort, solver->work)
                                   : refine_part(part, capacity, effort.patience, solver->work);
        if (verdict == VERDICT_FITS)
            continue;
        if (verdict == VERDICT_IMPOSSIBLE)
            problem->bound = target + 1;
        if (verdict == VERDICT_IMPOSSIBLE || !effort.yielding)
            return verdict;
        overall = VERDICT_OPEN;
        target = top_of(part);
    }
    return overall;
}

static bool is_done(const struct solver *solver)
{
    return problem_height(solver->problem) <= goal_of(solver) || work_is_over(solver->work);
}

/* Tries the goal, then halves the range between the height that it missed and the one that it has.
 * A long problem makes one yielding pass instead, unless a proof shows that halving may pay. */
static void lower_once(const struct solver *solver, uint64_t patience)
{
    size_t missed = goal_of(solver);
    bool is_long = solver->problem->count >= LONG_COUNT;
    if (reach(solver, missed, (struct effort){patience, is_long}) == VERDICT_OPEN && is_long)
        return;
    for (unsigned misses = 0; misses < HALVINGS_PER_ROUND && !is_done(solver);) {
        size_t height = problem_height(solver->problem);
        size_t from = max_size(goal_of(solver), missed + 1);
        if (from >= height)
            return;
        size_t target = from + (height - 1 - from) / 2;
        enum verdict verdict = reach(solver, target, (struct effort){patience, false});
        missed = verdict == VERDICT_FITS ? missed : target;
        misses += verdict == VERDICT_OPEN;
    }
}

static void try_settled(const struct solver *solver, struct part *part)
{
    size_t capacity = excess(goal_of(solver), part->base);
    if (part->count < LONG_COUNT || part->height <= capacity)
        return;
    struct problem settled;
    if (settle_part(part, capacity, &settled, solver->work)) {
        struct solver inner = {&settled, &(tarn_pack_options){.capacity = capacity}, solver->work};
        apply_heuristics(&inner);
        lower_once(&inner, SETTLED_PATIENCE);
        settle_offer(part, &settled, solver->work);
    }
    problem_free(&settled);
}

uint64_t solve(struct problem *problem, const tarn_pack_options *options, struct work *work)
{
    struct solver solver = {problem, options, work};
    apply_heuristics(&solver);
    uint64_t start = work->steps;
    work->step_limit = work_after(work, options->steps);
    bool has_capacity = options->capacity != TARN_NO_LIMIT;
    if (is_done(&solver) || (has_capacity && options->capacity / problem->unit < problem->bound))
        return 0;
    for (size_t index = 0; index < problem->part_count; index++)
        try_settled(&solver, &problem->parts[index]);
    if (has_capacity)
        reach(&solver, goal_of(&solver), (struct effort){MOST_PATIENCE, false});
    for (uint64_t patience = FIRST_PATIENCE; !has_capacity && !is_done(&solver);
         patience = min_size(3 * patience, MOST_PATIENCE))
        lower_once(&solver, patience);
    return work->steps - start;
}
