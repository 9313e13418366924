/* Nogood learning: what the search keeps from its conflicts.
 *
 * A literal says that an item's offset is at least some bound, and is true once the item's lower
 * bound has reached that. A conflict is a set of literals that no packing satisfies all at once. A
 * nogood is a conflict that arose from placing one item below others, which pushed them up. It
 * serves twice: it recognises the same conflict anywhere else, and it shows that one of the pushed
 * items must go below the placed one. */
#pragma once

#include "planner/problem.h"

#define NO_NOGOOD UINT32_MAX

struct literal {
    size_t bound;
    uint32_t item;
};

struct nogood {
    size_t start; /* of its literals, of which those on pushed items come first */
    uint32_t count;
    uint32_t pushed;
    uint32_t item;          /* the placed one */
    size_t conflict_offset; /* the offset from which that item pushes the others too far */

    /* A nogood watches one literal that is not yet true, and is in the watch list of its item. */
    size_t watched_bound;
    uint32_t next;
};

struct nogoods {
    const struct part *part;
    const size_t *lower_bounds; /* by item: the least offset that the search still allows */
    struct budget *budget;

    struct nogood *all;
    uint32_t count;
    struct literal *literals;
    size_t literal_count;
    uint32_t *watches; /* by item: the first nogood in its watch list */

    /* The conflict at hand. */
    size_t *conflict_bounds; /* by item; 0 for no literal */
    uint32_t *conflict_items;
    uint32_t conflict_size;
};

/* Returns false without memory; they are to be freed in any case. */
bool nogoods_init(struct nogoods *nogoods, const struct part *part, const size_t *lower_bounds,
                  struct budget *budget);
void nogoods_free(struct nogoods *nogoods);

/* Adds to the conflict that `item` is at least at `bound`. */
void nogoods_add_to_conflict(struct nogoods *nogoods, uint32_t item, size_t bound);

/* To be called when an item's lower bound has risen. Returns false, with the conflict set, if that
 * makes the last literal of a nogood true. */
bool nogoods_check_watches(struct nogoods *nogoods, uint32_t item);

/* To be called when the placing of `item` has been undone. If a literal of the conflict is no
 * longer true, this makes the conflict a nogood and returns it. Otherwise, or without memory, it
 * returns NO_NOGOOD. */
uint32_t nogoods_learn(struct nogoods *nogoods, uint32_t item);

/* The least offset that a nogood now leaves to its item. */
size_t nogoods_implied_bound(const struct nogoods *nogoods, uint32_t nogood);

/* Replaces the conflict's literal on the nogood's item by the literals from which it followed. */
void nogoods_explain(struct nogoods *nogoods, uint32_t nogood);

/* `numbers` has NO_NOGOOD for each nogood to drop. It gets the new numbers of the others. */
void nogoods_compact(struct nogoods *nogoods, uint32_t *numbers);
