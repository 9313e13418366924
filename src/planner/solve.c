#include "planner/solve.h"

#include "planner/greedy.h"
#include "planner/long_lived.h"
#include "planner/search.h"
#include "planner/search_state.h"
#include "planner/skyline.h"

#define FIRST_STALL_LIMIT UINT64_C(1000000)
#define EXTENDED_STALL_LIMIT (10 * FIRST_STALL_LIMIT)
#define MOST_STALL_LIMIT (UINT64_C(1) << 60)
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
    struct budget *budget;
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
    struct budget *budget = solver->budget;
    size_t goal = goal_of(solver);
    for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++) {
        budget_defer_clock(budget, heuristic == HEURISTIC_SKYLINE ? GRACE_STEPS : 0);
        for (size_t index = 0; index < problem->part_count; index++) {
            struct part *part = &problem->parts[index];
            if (top_of(part) <= goal ||
                (heuristic != HEURISTIC_BY_CLASS && budget_is_spent(budget)))
                continue;
            if (heuristic == HEURISTIC_BY_CLASS)
                greedy_by_class(part, budget);
            else if (heuristic == HEURISTIC_SKYLINE)
                skyline_pack(part, ORDER_AREA, budget);
            else if (heuristic == HEURISTIC_REFINED)
                skyline_refine(part, excess(goal, part->base), QUICK_ROUNDS, budget);
            else
                greedy_by_size(part, budget);
        }
    }
}

/* For a part that is too crowded to search. */
static enum outcome refine_part(struct part *part, size_t capacity, uint64_t stall_limit,
                                struct budget *budget)
{
    skyline_refine(part, capacity, LEAST_ROUNDS + stall_limit / part->count / STEPS_PER_ITEM,
                   budget);
    return part->height <= capacity ? OUTCOME_FEASIBLE : OUTCOME_UNKNOWN;
}

/* Tries to bring every part down to the target. It stops at the first that stays above, unless the
 * policy relaxes: then that part's height is the target for the rest. */
static enum outcome lower_to(const struct solver *solver, size_t target, struct stall_policy policy)
{
    struct problem *problem = solver->problem;
    solver->budget->steps += problem->part_count;
    enum outcome overall = OUTCOME_FEASIBLE;
    for (size_t index = 0; index < problem->part_count; index++) {
        struct part *part = &problem->parts[index];
        if (top_of(part) <= target)
            continue;
        if (budget_is_spent(solver->budget))
            return OUTCOME_UNKNOWN;
        size_t capacity = excess(target, part->base);
        enum outcome outcome =
            search_state_is_affordable(part)
                ? search_part(part, capacity, policy, solver->budget)
                : refine_part(part, capacity, policy.stall_limit, solver->budget);
        if (outcome == OUTCOME_FEASIBLE)
            continue;
        if (outcome == OUTCOME_INFEASIBLE)
            problem->bound = target + 1;
        if (outcome == OUTCOME_INFEASIBLE || !policy.relaxes)
            return outcome;
        overall = OUTCOME_UNKNOWN;
        target = top_of(part);
    }
    return overall;
}

static bool is_done(const struct solver *solver)
{
    return problem_height(solver->problem) <= goal_of(solver) || budget_is_spent(solver->budget);
}

/* Tries the goal, then halves the range between the height that it missed and the one that it has.
 * A long problem makes one relaxing pass instead, unless a proof shows that halving may pay. */
static void lower_once(const struct solver *solver, uint64_t stall_limit)
{
    size_t missed = goal_of(solver);
    bool is_long = solver->problem->count >= LONG_COUNT;
    if (lower_to(solver, missed, (struct stall_policy){stall_limit, is_long}) == OUTCOME_UNKNOWN &&
        is_long)
        return;
    for (unsigned misses = 0; misses < HALVINGS_PER_ROUND && !is_done(solver);) {
        size_t height = problem_height(solver->problem);
        size_t from = max_size(goal_of(solver), missed + 1);
        if (from >= height)
            return;
        size_t target = from + (height - 1 - from) / 2;
        enum outcome outcome = lower_to(solver, target, (struct stall_policy){stall_limit, false});
        missed = outcome == OUTCOME_FEASIBLE ? missed : target;
        misses += outcome == OUTCOME_UNKNOWN;
    }
}

static void try_extended(const struct solver *solver, struct part *part)
{
    size_t capacity = excess(goal_of(solver), part->base);
    if (part->count < LONG_COUNT || part->height <= capacity)
        return;
    struct problem extended;
    if (long_lived_extend(part, capacity, &extended, solver->budget)) {
        struct solver inner = {&extended, &(tarn_pack_options){.capacity = capacity},
                               solver->budget};
        apply_heuristics(&inner);
        lower_once(&inner, EXTENDED_STALL_LIMIT);
        long_lived_offer(part, &extended, solver->budget);
    }
    problem_free(&extended);
}

uint64_t solve(struct problem *problem, const tarn_pack_options *options, struct budget *budget)
{
    struct solver solver = {problem, options, budget};
    apply_heuristics(&solver);
    uint64_t start = budget->steps;
    budget->step_limit = budget_after(budget, options->steps);
    bool has_capacity = options->capacity != TARN_NO_LIMIT;
    if (is_done(&solver) || (has_capacity && options->capacity / problem->unit < problem->bound))
        return 0;
    for (size_t index = 0; index < problem->part_count; index++)
        try_extended(&solver, &problem->parts[index]);
    if (has_capacity)
        lower_to(&solver, goal_of(&solver), (struct stall_policy){MOST_STALL_LIMIT, false});
    for (uint64_t stall_limit = FIRST_STALL_LIMIT; !has_capacity && !is_done(&solver);
         stall_limit = min_size(3 * stall_limit, MOST_STALL_LIMIT))
        lower_once(&solver, stall_limit);
    return budget->steps - start;
}
