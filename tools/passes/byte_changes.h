/* What differs between two accounts, and between the domains of two models. Many of these figures
 * are estimates, and a difference that lies within their error is no change. */
#pragma once

#include "model/model.h"

enum side {
    BEFORE,
    AFTER
};

struct byte_change {
    const char *kind;  /* a key of an owner's kind, or of a domain's */
    const char *words; /* the same for a sentence, or a domain's title */
    const char *group; /* of an owner, or the name of a domain; or NULL */
    const char *name;  /* NULL for a whole kind */
    bool is_in_account;
    uint64_t bytes[2];  /* by side */
    double variance[2]; /* 0 unless it is an estimate */
};

struct byte_changes {
    ARRAY(struct byte_change) all; /* the largest difference first */
    struct intern keys;
    struct intern strings;
};

/* Three standard deviations of the difference. */
uint64_t byte_change_error(const struct byte_change *change);

/* Whether the difference passes its error, and what two runs of one program differ by. */
bool byte_change_is_real(const struct byte_change *change);

/* Each account is taken at its peak. The lists are empty unless both have readings. */
struct account_changes {
    enum account_scope scopes[2];
    bool is_compared;
    struct byte_change total;
    struct byte_changes kinds;  /* all, with the unexplained bytes */
    struct byte_changes owners; /* those that changed */
};

struct account_changes account_changes_of(const struct model sides[2]);
void account_changes_free(struct account_changes *changes);

/* The sites that changed. */
struct domain_changes {
    struct byte_changes at_peak, requested, live;
};

struct domain_changes domain_changes_of(const struct model sides[2]);
void domain_changes_free(struct domain_changes *changes);

static inline uint64_t byte_change_size(const struct byte_change *change)
{
    return distance(change->bytes[BEFORE], change->bytes[AFTER]);
}
