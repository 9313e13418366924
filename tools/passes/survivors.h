/* Tells by their ages which of a process's allocations pile up, in any domain.
 *
 * The work is cut into four quarters, by its requests or else by time. Of what is still live before
 * the process shuts down, a leak has about as much from each quarter. What was loaded or filled
 * once is from the early ones, and what a bounded cache or a request holds is from the late ones.
 * If its entries live as long as the work, it has given up as much as it has gained.
 */
#pragma once

#include "model/model.h"

#define QUARTERS 4

/* Of one site in one domain. */
struct survivors {
    const struct site *site;
    enum domain_kind kind;
    bool is_sampled;
    uint64_t earlier;         /* bytes from before the work */
    uint64_t replaced;        /* bytes from before it too, which lived long and then went */
    uint64_t bytes[QUARTERS]; /* by weight */
    uint64_t count;           /* of the records behind those */
};

struct quarters {
    uint64_t cycles; /* in the four quarters; 0 if they go by time */
    uint64_t duration;
    ARRAY(struct survivors) all;
};

/* Whether it is long enough to be judged without cycles. */
bool survivors_ran_long(const struct process *process);

/* How the work is cut into quarters. Cycles that were found by repetition can be of very different
 * sizes, and requests can come in bursts, so neither of the first two fits every program. */
enum quarter_cut {
    CUT_BY_CYCLES,
    CUT_CYCLES_BY_TIME,
    CUT_SECOND_HALF
};

/* Empty without readings. Free its items. */
struct quarters survivors_of(const struct model *model, const struct process *process,
                             enum quarter_cut cut);
