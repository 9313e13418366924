#include "planner/search.h"

#include "planner/order.h"
#include "planner/search_state.h"
#include "planner/sort.h"

#define FAILURES_PER_RUN 300 /* times a term of Luby's sequence */
#define LEAST_BACKTRACK 512  /* items; a long part keeps its solved beginning */
#define NOGOODS_KEPT 1500
#define RELAX_STEPS 8            /* from the capacity up to the height that the part already has */
#define STALL_STEPS_PER_ITEM 150 /* one conflict in a long part can undo thousands of moves */
#define FIRST_INCREMENT 1024
#define MOST_INCREMENT ((uint64_t)1 << 50)

/* How a run chooses among equally low items. Those that pass through the fullest sections, or that
 * are most active in recent nogoods, may go before the rest. */
static const struct strategy {
    enum order order;
    bool by_load;
    bool by_activity;
} STRATEGIES[] = {
    {ORDER_SPAN, false, false}, {ORDER_AREA, true, false}, {ORDER_SPAN, true, false},
    {ORDER_AREA, false, false}, {ORDER_AREA, false, true},
};

struct search {
    struct search_state state;
    struct budget *budget;

    /* By item. */
    uint32_t *ranks;
    uint64_t *loads; /* of its fullest section */
    uint64_t *activities;
    uint64_t increment; /* what the next nogood adds; it grows, so that old ones fade */

    uint32_t *descent; /* items, each a lower neighbour of the one before */
    uint32_t descent_count;
    struct keyed *listed;

    uint32_t most_placed;
    struct stall_policy policy;
    size_t relax_step; /* what each relaxation adds to the capacity */
    uint64_t give_up_at;
    uint64_t runs;
    uint64_t stalled_runs; /* since the last progress */
};

/* 1 1 2 1 1 2 4 1 1 2 ..., for positions from 1. */
static uint64_t luby(uint64_t position)
{
    for (;;) {
        uint64_t half = (uint64_t)1 << (63 - __builtin_clzll(position));
        if (position == 2 * half - 1)
            return half;
        position -= half - 1;
    }
}

static void find_loads(struct search *search)
{
    const struct part *part = search->state.part;
    for (uint32_t index = 0; index < part->count; index++) {
        const struct item *item = &part->items[index];
        for (uint32_t section = item->first; section < item->end; section++)
            search->loads[index] =
                max_size(search->loads[index], search->state.unplaced_loads[section]);
    }
}

static bool rank_items(struct search *search)
{
    const struct part *part = search->state.part;
    const struct strategy *strategy = &STRATEGIES[search->runs % COUNT_OF(STRATEGIES)];
    bool perturbed = search->runs >= COUNT_OF(STRATEGIES);
    if (!order_items(part, strategy->order, perturbed, search->listed, search->budget) ||
        (strategy->by_load &&
         !order_by_weights(part, search->loads, search->listed, search->budget)) ||
        (strategy->by_activity &&
         !order_by_weights(part, search->activities, search->listed, search->budget)))
        return false;
    for (uint32_t rank = 0; rank < part->count; rank++)
        search->ranks[search->listed[rank].index] = rank;
    return true;
}

static uint32_t lowest_neighbour(const struct search *search, uint32_t item)
{
    const struct search_state *state = &search->state;
    struct neighbours neighbours = search_state_neighbours(state, item);
    size_t lower_bound = state->lower_bounds[item];
    for (uint32_t at = 0; at < neighbours.count; at++) {
        uint32_t other = neighbour_at(&neighbours, at);
        if (state->placed[other] || state->lower_bounds[other] > lower_bound)
            continue;
        if (state->lower_bounds[other] < lower_bound ||
            search->ranks[other] < search->ranks[item]) {
            item = other;
            lower_bound = state->lower_bounds[other];
        }
    }
    return item;
}

/* Goes downhill from the first unplaced item, so that moves near in time are near in the search. */
static uint32_t next_item(struct search *search)
{
    struct search_state *state = &search->state;
    while (search->descent_count != 0 && state->placed[search->descent[search->descent_count - 1]])
        search->descent_count--;
    while (state->placed[state->first_unplaced])
        state->first_unplaced++;
    uint32_t item = search->descent_count != 0 ? search->descent[--search->descent_count]
                                               : state->first_unplaced;
    for (uint32_t lower; (lower = lowest_neighbour(search, item)) != item; item = lower) {
        if (search->descent_count < state->part->count)
            search->descent[search->descent_count++] = item;
    }
    return item;
}

static void bump_activities(struct search *search, uint32_t number)
{
    const struct nogoods *nogoods = &search->state.nogoods;
    const struct nogood *nogood = &nogoods->all[number];
    search->activities[nogood->item] += search->increment;
    for (uint32_t at = 0; at < nogood->count; at++)
        search->activities[nogoods->literals[nogood->start + at].item] += search->increment;
    search->increment += search->increment / 50;
    if (search->increment < MOST_INCREMENT)
        return;
    for (uint32_t item = 0; item < nogoods->part->count; item++)
        search->activities[item] /= MOST_INCREMENT / FIRST_INCREMENT;
    search->increment = FIRST_INCREMENT;
}

static bool is_spent(struct search *search)
{
    return budget_is_spent(search->budget) || search->budget->steps >= search->give_up_at;
}

static enum outcome run(struct search *search)
{
    struct search_state *state = &search->state;
    uint64_t most_failures = FAILURES_PER_RUN * luby(++search->stalled_runs);
    search->descent_count = 0;
    for (uint64_t failures = 0; state->placed_count < state->part->count;) {
        if (failures >= most_failures || is_spent(search))
            return OUTCOME_UNKNOWN;
        uint32_t item = next_item(search);
        bool holds = search_state_advance(state, item);
        failures += !holds || !state->placed[item];
        while (!holds) {
            uint32_t nogood = search_state_backjump(state);
            if (nogood == NO_NOGOOD)
                return search->budget->out_of_memory ? OUTCOME_UNKNOWN : OUTCOME_INFEASIBLE;
            if (budget_is_spent(search->budget))
                return OUTCOME_UNKNOWN;
            bump_activities(search, nogood);
            search->descent_count = 0;
            holds = search_state_lift(state, nogood);
        }
        if (state->placed_count > search->most_placed) {
            search->most_placed = state->placed_count;
            search->give_up_at = budget_after(search->budget, search->policy.stall_limit);
            search->stalled_runs = failures = 0;
        }
    }
    return OUTCOME_FEASIBLE;
}

/* The nogoods behind earlier moves may now be too strict, so no proof can follow. */
static bool relax_capacity(struct search *search)
{
    struct search_state *state = &search->state;
    if (!search->policy.relaxes || budget_is_spent(search->budget) ||
        state->capacity + search->relax_step >= state->part->height)
        return false;
    state->capacity += search->relax_step;
    search_state_drop_nogoods(state, 0);
    search->most_placed = state->placed_count;
    search->stalled_runs = 0;
    search->give_up_at = budget_after(search->budget, search->policy.stall_limit);
    return true;
}

static enum outcome run_until_spent(struct search *search)
{
    struct search_state *state = &search->state;
    find_loads(search);
    search->give_up_at = budget_after(search->budget, search->policy.stall_limit);
    for (;; search->runs++) {
        uint64_t before = search->budget->steps;
        if (!rank_items(search))
            return OUTCOME_UNKNOWN;
        /* Sorting a long part must not count towards the stall limit. */
        search->give_up_at += search->budget->steps - before;
        enum outcome outcome = run(search);
        if (outcome != OUTCOME_UNKNOWN || (is_spent(search) && !relax_capacity(search)))
            return outcome;
        size_t depth = (size_t)LEAST_BACKTRACK << min_size(search->stalled_runs, 32);
        search_state_backtrack(state, (uint32_t)excess(state->placed_count, depth));
        if (state->nogoods.count > 2 * NOGOODS_KEPT)
            search_state_drop_nogoods(state, NOGOODS_KEPT);
    }
}

enum outcome search_part(struct part *part, size_t capacity, struct stall_policy policy,
                         struct budget *budget)
{
    policy.stall_limit += (uint64_t)part->count * STALL_STEPS_PER_ITEM;
    struct search search = {.budget = budget,
                            .increment = FIRST_INCREMENT,
                            .policy = policy,
                            .relax_step = excess(part->height, capacity) / RELAX_STEPS + 1};
    enum outcome outcome = OUTCOME_UNKNOWN;
    if (search_state_init(&search.state, part, capacity, budget) &&
        BUDGET_ALLOC(budget, search.ranks, part->count) &&
        BUDGET_ALLOC(budget, search.loads, part->count) &&
        BUDGET_ALLOC(budget, search.activities, part->count) &&
        BUDGET_ALLOC(budget, search.descent, part->count) &&
        BUDGET_ALLOC(budget, search.listed, part->count))
        outcome =
            search_state_check_root(&search.state) ? run_until_spent(&search) : OUTCOME_INFEASIBLE;
    if (outcome == OUTCOME_FEASIBLE)
        part_offer(part, search.state.lower_bounds);
    if (search.state.capacity != capacity)
        outcome = part->height <= capacity ? OUTCOME_FEASIBLE : OUTCOME_UNKNOWN;
    budget_free(search.listed);
    budget_free(search.descent);
    budget_free(search.activities);
    budget_free(search.loads);
    budget_free(search.ranks);
    search_state_free(&search.state);
    return outcome;
}
