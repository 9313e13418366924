/* Where the parts of the account enter what they find in one reading. */
#pragma once

#include "model/model.h"

#define WORKSPACE_IDLE IDLE_NAME_PREFIX "tarn's workspace"

/* One owner's sums within the reading. */
struct entry {
    double bytes, variance, requested, sampled;
    const struct type *type; /* of the largest amount that had one */
    double typed, largest_typed;
    double largest; /* single amount; the only one that lasts beyond the reading */
};

struct ledger {
    struct account *account;
    size_t most_points;
    struct intern keys, site_rows;
    ARRAY(uint32_t) site_numbers; /* a site's row plus 1, by site */
    struct intern samples;        /* of this reading, each with an owner */
    ARRAY(double) deviations;     /* by those */
    ARRAY(struct entry) entries;  /* by owner */
};

/* What tells an owner from others, and what it is known by. Its name is the site's, if NULL. */
struct claimant {
    enum owner_kind kind;
    const char *name;
    const char *group;
    const struct site *site;
    const struct type *type;
};

struct amount {
    double bytes, variance, requested;
    double sampled; /* the bytes of the samples that the variance comes from, if it does */
    /* Workers inherit the same sample, so their errors add up in full. Otherwise NULL. */
    const void *shared_sample;
};

void ledger_add(struct ledger *ledger, struct claimant claimant, struct amount amount);

static inline void ledger_add_named(struct ledger *ledger, enum owner_kind kind, const char *name,
                                    double bytes)
{
    ledger_add(ledger, (struct claimant){.kind = kind, .name = name},
               (struct amount){.bytes = bytes});
}

/* Ends the reading, which becomes the account's next point. That comes with its time and total. */
void ledger_close_point(struct ledger *ledger, struct account_point point);

void ledger_free(struct ledger *ledger);
