/* What the search learns from its dead ends.
 *
 * A claim says that an item's offset is at least some value. A conflict is a set of claims that no
 * packing meets all at once. A lesson is a conflict that arose from placing one item below others,
 * which pushed them up. It serves twice: it recognises the same dead end anywhere else, and it
 * shows that one of the pushed items must go below the placed one. */
#pragma once

#include "planner/problem.h"

#define NO_LESSON UINT32_MAX

struct claim {
    size_t least;
    uint32_t item;
};

struct lesson {
    size_t start; /* of its claims, of which those on pushed items come first */
    uint32_t count;
    uint32_t pushed;
    uint32_t item;  /* the placed one */
    size_t harmful; /* the offset from which that item pushes the others too far */

    /* A lesson waits in the list of an item with a claim that is not met. */
    size_t awaited;
    uint32_t next;
};

struct lessons {
    const struct part *part;
    const size_t *lows; /* by item: the least offset that the search still allows */
    struct work *work;

    struct lesson *all;
    uint32_t count;
    struct claim *claims;
    size_t claim_count;
    uint32_t *waiting; /* by item: the first lesson in its list */

    /* The conflict at hand. */
    size_t *leasts; /* by item; 0 for no claim */
    uint32_t *claimed;
    uint32_t claimed_count;
};

/* Returns false without memory; they are to be freed in any case. */
bool lessons_init(struct lessons *lessons, const struct part *part, const size_t *lows,
                  struct work *work);
void lessons_free(struct lessons *lessons);

/* Adds to the conflict that `item` is at least at `least`. */
void lessons_claim(struct lessons *lessons, uint32_t item, size_t least);

/* To be called when an item's low has risen. Returns false, with the conflict set, if that meets
 * the last claim of a lesson. */
bool lessons_allow(struct lessons *lessons, uint32_t item);

/* To be called when the placing of `item` has been undone. If a claim of the conflict is no longer
 * met, this makes the conflict a lesson and returns it. Else, or without memory, NO_LESSON. */
uint32_t lessons_learn(struct lessons *lessons, uint32_t item);

/* The least offset that a lesson now leaves to its item. */
size_t lessons_low(const struct lessons *lessons, uint32_t lesson);

/* Replaces the conflict's claim on the lesson's item by the claims from which it followed. */
void lessons_explain(struct lessons *lessons, uint32_t lesson);

/* `numbers` has NO_LESSON for each lesson to drop. It gets the new numbers of the others. */
void lessons_keep(struct lessons *lessons, uint32_t *numbers);
