#include "planner/search_state.h"

/* Each member costs 4 bytes, and leads to about two moves of 16. */
#define MOST_MEMBERS (8 * MIB)
#define MOST_MOVES (16 * MIB)

/* Besides these, a cause is the nogood that had lifted the item before, or NO_NOGOOD. */
#define CAUSE_PLACED (NO_NOGOOD - 1)
#define CAUSE_PUSHED (NO_NOGOOD - 2)

struct move {
    size_t old_bound;
    uint32_t item;
    uint32_t cause;
};

static size_t count_members(const struct part *part)
{
    size_t count = 0;
    for (uint32_t at = 0; at < part->count; at++)
        count += item_span(&part->items[at]);
    return count;
}

/* The first item that starts in the section or later. */
static uint32_t first_item_from(const struct part *part, uint32_t section)
{
    uint32_t from = 0;
    for (uint32_t limit = part->count; from < limit;) {
        uint32_t middle = from + (limit - from) / 2;
        if (part->items[middle].first < section)
            from = middle + 1;
        else
            limit = middle;
    }
    return from;
}

bool search_state_is_affordable(const struct part *part)
{
    if (count_members(part) > MOST_MEMBERS)
        return false;
    size_t pairs = 0;
    for (uint32_t at = 0; at < part->count; at++)
        pairs += first_item_from(part, part->items[at].end) - at;
    return pairs <= MOST_MOVES;
}

static size_t room_of(const struct search_state *state, const struct item *item)
{
    return align_up(item->size, state->min_alignment);
}

static void list_members(struct search_state *state)
{
    const struct part *part = state->part;
    for (const struct item *item = part->items; item < part->items + part->count; item++) {
        state->first_items[item->first + 1]++;
        for (uint32_t section = item->first; section < item->end; section++) {
            state->member_starts[section]++;
            state->unplaced_loads[section] += room_of(state, item);
        }
    }
    for (uint32_t section = 0; section < part->sections; section++) {
        state->member_starts[section + 1] += state->member_starts[section];
        state->first_items[section + 1] += state->first_items[section];
    }
    for (uint32_t index = 0; index < part->count; index++) {
        const struct item *item = &part->items[index];
        state->lifted_by[index] = NO_NOGOOD;
        for (uint32_t section = item->first; section < item->end; section++)
            state->members[--state->member_starts[section]] = state->supports[section] = index;
    }
    state->budget->steps += 2 * (uint64_t)state->member_starts[part->sections];
}

bool search_state_init(struct search_state *state, const struct part *part, size_t capacity,
                       struct budget *budget)
{
    *state = (struct search_state){
        .part = part, .capacity = capacity, .min_alignment = SIZE_MAX, .budget = budget};
    for (uint32_t at = 0; at < part->count; at++)
        state->min_alignment = min_size(state->min_alignment, part->items[at].alignment);
    size_t edges = part->sections + (size_t)1;
    bool done = BUDGET_ALLOC(budget, state->members, count_members(part)) &&
                BUDGET_ALLOC(budget, state->member_starts, edges) &&
                BUDGET_ALLOC(budget, state->first_items, edges) &&
                BUDGET_ALLOC(budget, state->unplaced_loads, edges) &&
                BUDGET_ALLOC(budget, state->supports, edges) &&
                BUDGET_ALLOC(budget, state->lower_bounds, part->count) &&
                BUDGET_ALLOC(budget, state->placed, part->count) &&
                BUDGET_ALLOC(budget, state->lifted_by, part->count) &&
                nogoods_init(&state->nogoods, part, state->lower_bounds, budget);
    if (done)
        list_members(state);
    return done;
}

void search_state_free(struct search_state *state)
{
    nogoods_free(&state->nogoods);
    budget_free(state->members);
    budget_free(state->member_starts);
    budget_free(state->first_items);
    budget_free(state->unplaced_loads);
    budget_free(state->supports);
    budget_free(state->lower_bounds);
    budget_free(state->placed);
    budget_free(state->lifted_by);
    budget_free(state->trail);
}

/* The unplaced items of a section stack up from the lowest of them, so one must be low enough. The
 * highest needs no padding. */
static bool sections_have_room(struct search_state *state, uint32_t first, uint32_t end)
{
    size_t ceiling = align_up(state->capacity, state->min_alignment);
    state->budget->steps += end - first;
    for (uint32_t section = first; section < end; section++) {
        size_t too_high = excess(ceiling + 1, state->unplaced_loads[section]);
        uint32_t support = state->supports[section];
        if (state->unplaced_loads[section] == 0 ||
            (!state->placed[support] && state->lower_bounds[support] < too_high))
            continue;
        const uint32_t *members = state->members + state->member_starts[section];
        uint32_t count = state->member_starts[section + 1] - state->member_starts[section];
        uint32_t at = 0;
        while (at < count &&
               (state->placed[members[at]] || state->lower_bounds[members[at]] >= too_high))
            at++;
        state->budget->steps += at;
        if (at < count) {
            state->supports[section] = members[at];
            continue;
        }
        for (at = 0; at < count; at++) {
            if (!state->placed[members[at]])
                nogoods_add_to_conflict(&state->nogoods, members[at], too_high);
        }
        return false;
    }
    return true;
}

static bool item_has_room(struct search_state *state, uint32_t index)
{
    size_t too_high = excess(state->capacity + 1, state->part->items[index].size);
    if (state->lower_bounds[index] < too_high)
        return true;
    nogoods_add_to_conflict(&state->nogoods, index, too_high);
    return false;
}

bool search_state_check_root(struct search_state *state)
{
    for (uint32_t index = 0; index < state->part->count; index++) {
        if (!item_has_room(state, index))
            return false;
    }
    return sections_have_room(state, 0, state->part->sections);
}

static void move_item(struct search_state *state, uint32_t index, size_t lower_bound,
                      uint32_t cause)
{
    state->trail[state->trail_length++] = (struct move){state->lower_bounds[index], index, cause};
    state->lower_bounds[index] = lower_bound;
}

/* Checks what the moves from `start` onwards lead to. */
static bool check_moves(struct search_state *state, size_t start)
{
    size_t first = SIZE_MAX;
    size_t end = 0;
    for (size_t at = start; at < state->trail_length; at++) {
        first = min_size(first, state->part->items[state->trail[at].item].first);
        end = max_size(end, state->part->items[state->trail[at].item].end);
    }
    state->budget->steps += 20 + 6 * (state->trail_length - start);
    if (!sections_have_room(state, (uint32_t)first, (uint32_t)end))
        return false;
    for (size_t at = start; at < state->trail_length; at++) {
        uint32_t index = state->trail[at].item;
        if (!item_has_room(state, index) || !nogoods_check_watches(&state->nogoods, index))
            return false;
    }
    return true;
}

static void set_placed(struct search_state *state, uint32_t index, bool placed)
{
    const struct item *item = &state->part->items[index];
    size_t change = placed ? -room_of(state, item) : room_of(state, item);
    for (uint32_t section = item->first; section < item->end; section++)
        state->unplaced_loads[section] += change;
    state->budget->steps += item_span(item) / 2;
    state->placed[index] = placed;
    state->placed_count = placed ? state->placed_count + 1 : state->placed_count - 1;
    state->first_unplaced = (uint32_t)min_size(state->first_unplaced, index);
}

static bool place(struct search_state *state, uint32_t index)
{
    struct neighbours neighbours = search_state_neighbours(state, index);
    size_t start = state->trail_length;
    if (!BUDGET_RESERVE(state->budget, state->trail, start + neighbours.count))
        return false;
    move_item(state, index, state->lower_bounds[index], CAUSE_PLACED);
    set_placed(state, index, true);
    const struct item *items = state->part->items;
    size_t top = state->lower_bounds[index] + items[index].size;
    for (uint32_t at = 0; at < neighbours.count; at++) {
        uint32_t other = neighbour_at(&neighbours, at);
        if (!state->placed[other] && state->lower_bounds[other] < top)
            move_item(state, other, align_up(top, items[other].alignment), CAUSE_PUSHED);
    }
    return check_moves(state, start);
}

bool search_state_lift(struct search_state *state, uint32_t nogood)
{
    if (!BUDGET_RESERVE(state->budget, state->trail, state->trail_length + 1))
        return false;
    uint32_t index = state->nogoods.all[nogood].item;
    move_item(state, index, nogoods_implied_bound(&state->nogoods, nogood),
              state->lifted_by[index]);
    state->lifted_by[index] = nogood;
    return check_moves(state, state->trail_length - 1);
}

bool search_state_advance(struct search_state *state, uint32_t item)
{
    uint32_t nogood = state->lifted_by[item];
    if (nogood != NO_NOGOOD &&
        nogoods_implied_bound(&state->nogoods, nogood) > state->lower_bounds[item])
        return search_state_lift(state, nogood);
    return place(state, item);
}

static bool is_lift(struct move move)
{
    return move.cause != CAUSE_PLACED && move.cause != CAUSE_PUSHED;
}

static void undo(struct search_state *state)
{
    struct move move = state->trail[--state->trail_length];
    state->lower_bounds[move.item] = move.old_bound;
    state->budget->steps += 2;
    if (is_lift(move))
        state->lifted_by[move.item] = move.cause;
    if (move.cause == CAUSE_PLACED)
        set_placed(state, move.item, false);
}

uint32_t search_state_backjump(struct search_state *state)
{
    uint32_t nogood = NO_NOGOOD;
    while (nogood == NO_NOGOOD && state->trail_length != 0 && !state->budget->out_of_memory) {
        struct move move = state->trail[state->trail_length - 1];
        if (is_lift(move) && state->nogoods.conflict_bounds[move.item] > move.old_bound)
            nogoods_explain(&state->nogoods, state->lifted_by[move.item]);
        undo(state);
        if (move.cause == CAUSE_PLACED)
            nogood = nogoods_learn(&state->nogoods, move.item);
    }
    return nogood;
}

void search_state_backtrack(struct search_state *state, uint32_t count)
{
    while (state->placed_count > count)
        undo(state);
}

/* Marks, or renumbers, each nogood that the state refers to. */
static void visit_nogoods(struct search_state *state, uint32_t *numbers, bool renumber)
{
    for (size_t at = 0; at < state->trail_length + state->part->count; at++) {
        bool is_move = at < state->trail_length;
        uint32_t *nogood =
            is_move ? &state->trail[at].cause : &state->lifted_by[at - state->trail_length];
        if (*nogood >= state->nogoods.count)
            continue;
        if (renumber)
            *nogood = numbers[*nogood];
        else
            numbers[*nogood] = 0;
    }
    state->budget->steps += state->trail_length + state->part->count;
}

void search_state_drop_nogoods(struct search_state *state, uint32_t count)
{
    uint32_t *numbers;
    if (!BUDGET_ALLOC(state->budget, numbers, state->nogoods.count))
        return;
    for (size_t old = 0; old < excess(state->nogoods.count, count); old++)
        numbers[old] = NO_NOGOOD;
    visit_nogoods(state, numbers, false);
    nogoods_compact(&state->nogoods, numbers);
    visit_nogoods(state, numbers, true);
    budget_free(numbers);
}
