/* Finds the get that opens each request, in a recording without marks.
 *
 * Every site, piece of code and size is a candidate, with all its gets or only the first of each
 * burst. Layers repeat inside a request, so two signs point to the outer period: it is the longest
 * one that is exactly regular; and, where shapes vary or threads interleave, a request begins where
 * the fewest temporaries are live. */
#pragma once

#include "model/sites.h"
#include "passes/cycles/step.h"

/* A stretch of so many times the usual gets is no cycle. */
#define OUTLIER_RATIO 16

enum trait {
    TRAIT_SITE,
    TRAIT_CODE, /* the inner end of the stack: the same whichever loop makes the request */
    TRAIT_SIZE,
    TRAIT_COUNT
};

struct anchor {
    enum trait trait;
    uint64_t value;
    uint64_t pause; /* it opens a cycle after more gets than this without it */
    uint64_t first; /* the number of the get that opens the first cycle, from 0 */

    bool is_doubtful; /* another period is as likely, or nothing bears this one out */

    /* Two ways to look like a model that loads. */
    bool only_grows; /* nothing is freed */
    bool may_load;   /* a few gets each, of ever other sizes */
};

static inline uint64_t trait_of(const struct sites *sites, const struct step *get, enum trait trait)
{
    if (trait == TRAIT_CODE)
        return sites->all.items[get->site]->code;
    return trait == TRAIT_SITE ? get->site : get->size;
}

/* Returns false if the steps do not repeat. */
bool repetition_find(const struct sites *sites, const struct step *steps, size_t count,
                     struct anchor *anchor);
