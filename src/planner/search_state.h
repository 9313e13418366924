/* The state of the search: which items are placed, a lower bound on the offset of each, and the
 * trail of moves by which to undo it all. Placing an item at its lower bound puts it below all its
 * neighbours that are not yet placed, and pushes their bounds up. Lifting an item raises its bound
 * to what a nogood implies.
 *
 * Every conflict comes with its reasons, so a backjump skips moves that had no part in it, and a
 * conflict that outlasts every move proves that no packing fits. */
#pragma once

#include "planner/nogoods.h"

struct search_state {
    const struct part *part;
    size_t capacity;
    struct budget *budget;

    /* The items that live in section s are members[member_starts[s]] onwards, and those that start
     * in it are the part's items from first_items[s] onwards. */
    uint32_t *members;
    uint32_t *member_starts;
    uint32_t *first_items;

    /* By section. */
    size_t *unplaced_loads; /* the room that its unplaced items need */
    uint32_t *supports;     /* an item that was low enough to start their stack */
    size_t min_alignment;   /* the alignment that all items have, and so the room that they need */

    /* By item. */
    size_t *lower_bounds;
    bool *placed;
    uint32_t *lifted_by; /* the nogood that last lifted it */

    uint32_t placed_count;
    uint32_t first_unplaced; /* or an item before it */
    struct move *trail;
    size_t trail_length;
    struct nogoods nogoods;
};

/* An item's neighbours, with itself among them: a list, then a range of items. */
struct neighbours {
    const uint32_t *listed;
    uint32_t listed_count;
    uint32_t from;
    uint32_t count;
};

static inline struct neighbours search_state_neighbours(const struct search_state *state,
                                                        uint32_t index)
{
    const struct item *item = &state->part->items[index];
    uint32_t start = state->member_starts[item->first];
    uint32_t listed = state->member_starts[item->first + 1] - start;
    uint32_t from = state->first_items[item->first + 1];
    uint32_t count = listed + state->first_items[item->end] - from;
    state->budget->steps += count;
    return (struct neighbours){state->members + start, listed, from, count};
}

static inline uint32_t neighbour_at(const struct neighbours *neighbours, uint32_t at)
{
    return at < neighbours->listed_count ? neighbours->listed[at]
                                         : neighbours->from + at - neighbours->listed_count;
}

/* Whether the part's items overlap little enough for the state to fit in some hundred MiB. */
bool search_state_is_affordable(const struct part *part);

/* Returns false without memory; it is to be freed in any case. */
bool search_state_init(struct search_state *state, const struct part *part, size_t capacity,
                       struct budget *budget);
void search_state_free(struct search_state *state);

/* Whether each section, taken alone, has room. If not, no packing fits. */
bool search_state_check_root(struct search_state *state);

/* Moves an item that no unplaced neighbour is lower than: lifts it if it must wait for another, and
 * places it if not. Returns false at a conflict, or without memory. */
bool search_state_advance(struct search_state *state, uint32_t item);

/* After a conflict, undoes moves up to the last placing that had a part in it, and returns the
 * nogood. NO_NOGOOD means that no packing fits, unless memory ran out. */
uint32_t search_state_backjump(struct search_state *state);

/* Lifts the nogood's item above one of those that it pushed. Returns false at a conflict, or
 * without memory. */
bool search_state_lift(struct search_state *state, uint32_t nogood);

/* Undoes moves until no more than `count` items are placed. */
void search_state_backtrack(struct search_state *state, uint32_t count);

/* Drops the nogoods but for the newest `count` and those that are the reason for a move. */
void search_state_drop_nogoods(struct search_state *state, uint32_t count);
