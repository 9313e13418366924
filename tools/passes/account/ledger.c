#include "passes/account/ledger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "passes/rows.h"

/* The true value lies outside such an interval less than once in 30,000 times. */
#define DEVIATIONS 4

static uint32_t row_of(struct ledger *ledger, const struct site *site)
{
    if (site == NULL)
        return 0;
    uint32_t *number = ARRAY_AT(ledger->site_numbers, site->number);
    if (*number == 0)
        *number = site_row_number(&ledger->site_rows, site) + 1;
    return *number;
}

static const char *kept(struct ledger *ledger, const char *text)
{
    return text != NULL ? intern_string(&ledger->account->strings, text) : NULL;
}

/* What the amount adds to its owner's variance. */
static double added_variance(struct ledger *ledger, uint32_t owner, struct amount amount)
{
    if (amount.shared_sample == NULL || amount.variance == 0)
        return amount.variance;
    uintptr_t key[] = {owner, (uintptr_t)amount.shared_sample};
    uint32_t number = intern_add(&ledger->samples, key, sizeof key);
    double *deviation = ARRAY_AT(ledger->deviations, number);
    double before = *deviation;
    *deviation += sqrt(amount.variance);
    return *deviation * *deviation - before * before;
}

void ledger_add(struct ledger *ledger, struct claimant claimant, struct amount amount)
{
    if (amount.bytes <= 0 && amount.requested <= 0)
        return;
    struct account *account = ledger->account;
    const char *name = kept(ledger, claimant.name);
    const char *group = kept(ledger, claimant.group);
    uintptr_t key[] = {claimant.kind, (uintptr_t)name, (uintptr_t)group,
                       row_of(ledger, claimant.site)};
    uint32_t number = intern_add(&ledger->keys, key, sizeof key);
    if (number == account->owners.count)
        *ARRAY_PUSH(account->owners) =
            (struct owner){claimant.kind, name, group, claimant.site,
                           .shares = must_alloc(ledger->most_points, sizeof(struct owner_share))};
    struct entry *entry = ARRAY_AT(ledger->entries, number);
    entry->bytes += fmax(amount.bytes, 0);
    entry->variance += added_variance(ledger, number, amount);
    entry->sampled += amount.sampled;
    entry->requested += amount.requested;
    if (amount.bytes > entry->largest) {
        entry->largest = amount.bytes;
        account->owners.items[number].site = claimant.site;
    }
    entry->typed += claimant.type != NULL ? amount.bytes : 0;
    if (claimant.type != NULL && amount.bytes > entry->largest_typed) {
        entry->largest_typed = amount.bytes;
        entry->type = claimant.type;
    }
}

static uint64_t whole(double bytes)
{
    return (uint64_t)fmin(bytes, (double)SIZE_CEILING);
}

/* The number of samples is Poisson, so one that came out low also has too low a variance. This is
 * the distance to the highest true value from which the estimate lies DEVIATIONS of that value's
 * own standard deviations away (the score interval). The lowest such value is nearer. */
static double error_of(const struct entry *entry)
{
    if (entry->sampled == 0)
        return 3 * sqrt(entry->variance);
    double shift = DEVIATIONS * DEVIATIONS * entry->variance / entry->sampled / 2;
    return shift + sqrt(shift * shift + DEVIATIONS * DEVIATIONS * entry->variance);
}

void ledger_close_point(struct ledger *ledger, struct account_point point)
{
    struct account *account = ledger->account;
    double sum = 0;
    for (size_t index = 0; index < ledger->entries.count; index++)
        sum += ledger->entries.items[index].bytes;
    /* A reading takes time, in which the total can fall below the sum of what was read. */
    double scale = sum > (double)point.total ? (double)point.total / sum : 1;
    point.unexplained = point.total;
    for (size_t index = 0; index < ledger->entries.count; index++) {
        struct entry *entry = &ledger->entries.items[index];
        struct owner *owner = &account->owners.items[index];
        uint64_t bytes = min_size(whole(entry->bytes * scale + 0.5), point.unexplained);
        owner->shares[account->points.count] = (struct owner_share){
            bytes, whole(error_of(entry)), whole(sqrt(entry->variance)),
            whole(entry->requested + 0.5), entry->typed > entry->bytes / 2 ? entry->type : NULL};
        point.kinds[owner->kind] += bytes;
        point.unexplained -= bytes;
        *entry = (struct entry){.largest = entry->largest};
    }
    *ARRAY_PUSH(account->points) = point;
    intern_clear(&ledger->samples);
    free(ledger->deviations.items);
    memset(&ledger->deviations, 0, sizeof ledger->deviations);
}

void ledger_free(struct ledger *ledger)
{
    intern_clear(&ledger->keys);
    intern_clear(&ledger->site_rows);
    free(ledger->site_numbers.items);
    free(ledger->entries.items);
}
