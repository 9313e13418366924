/* A packing under way: which items are placed, the least offset left to each, and how to take it
 * all back. Placing an item at its low puts it below all its neighbours that are not yet placed.
 *
 * Every conflict comes with its reasons, so the way back passes over moves that had no part in it,
 * and a conflict that outlasts every move proves that no packing fits. */
#pragma once

#include "planner/lessons.h"

struct board {
    const struct part *part;
    size_t capacity;
    struct work *work;

    /* The items that live in section s are members[member_starts[s]] onwards, and those that start
     * in it are the part's items from starters[s] onwards. */
    uint32_t *members;
    uint32_t *member_starts;
    uint32_t *starters;

    /* By section. */
    size_t *rests;       /* the room that its unplaced items need */
    uint32_t *witnesses; /* an item that was low enough to start their stack */
    size_t grain;        /* the alignment that all items have, and so the room that they need */

    /* By item. */
    size_t *lows;
    bool *placed;
    uint32_t *lifted_by; /* the lesson that last lifted it */

    uint32_t placed_count;
    uint32_t first_unplaced; /* or an item before it */
    struct move *moves;
    size_t move_count;
    struct lessons lessons;
};

/* An item's neighbours, with itself among them: a list, then a range of items. */
struct neighbours {
    const uint32_t *listed;
    uint32_t listed_count;
    uint32_t from;
    uint32_t count;
};

static inline struct neighbours board_neighbours(const struct board *board, uint32_t index)
{
    const struct item *item = &board->part->items[index];
    uint32_t start = board->member_starts[item->first];
    uint32_t listed = board->member_starts[item->first + 1] - start;
    uint32_t from = board->starters[item->first + 1];
    uint32_t count = listed + board->starters[item->end] - from;
    board->work->steps += count;
    return (struct neighbours){board->members + start, listed, from, count};
}

static inline uint32_t neighbour_at(const struct neighbours *neighbours, uint32_t at)
{
    return at < neighbours->listed_count ? neighbours->listed[at]
                                         : neighbours->from + at - neighbours->listed_count;
}

/* Whether the part's items overlap little enough for a board to fit in some hundred MiB. */
bool board_is_affordable(const struct part *part);

/* Returns false without memory; it is to be freed in any case. */
bool board_init(struct board *board, const struct part *part, size_t capacity, struct work *work);
void board_free(struct board *board);

/* Whether each section, taken alone, has room. If not, no packing fits. */
bool board_can_start(struct board *board);

/* Moves an item that no unplaced neighbour is lower than: lifts it if it must wait for another, and
 * places it if not. Returns false at a conflict, or without memory. */
bool board_advance(struct board *board, uint32_t item);

/* After a conflict, undoes moves up to the last placing that had a part in it, and returns the
 * lesson. NO_LESSON means that no packing fits, unless memory ran out. */
uint32_t board_retreat(struct board *board);

/* Lifts the lesson's item above one of those that it pushed. Returns as board_advance does. */
bool board_lift(struct board *board, uint32_t lesson);

/* Undoes moves until no more than `count` items are placed. */
void board_rewind(struct board *board, uint32_t count);

/* Drops the lessons but for the newest `count` and those that moves rest on. */
void board_forget(struct board *board, uint32_t count);
