#include "passes/byte_changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "passes/rows.h"

/* Which pages are resident, and who shares them, is never quite the same in two runs. */
#define LEAST_CHANGE MIB

uint64_t byte_change_error(const struct byte_change *change)
{
    return (uint64_t)fmin(3 * sqrt(change->variance[BEFORE] + change->variance[AFTER]),
                          (double)SIZE_CEILING);
}

bool byte_change_is_real(const struct byte_change *change)
{
    return byte_change_size(change) >= LEAST_CHANGE &&
           byte_change_size(change) > byte_change_error(change);
}

static const char *kept(struct byte_changes *changes, const char *text)
{
    return text != NULL ? intern_string(&changes->strings, text) : NULL;
}

/* `who` needs only its names, which need not last. */
static void add(struct byte_changes *changes, struct byte_change who, enum side side,
                uint64_t bytes, double variance)
{
    who.words = kept(changes, who.words);
    who.group = kept(changes, who.group);
    who.name = kept(changes, who.name);
    const char *key[] = {who.words, who.group, who.name};
    size_t number = intern_add(&changes->keys, key, sizeof key);
    if (number == changes->all.count)
        *ARRAY_PUSH(changes->all) = who;
    changes->all.items[number].bytes[side] += bytes;
    changes->all.items[number].variance[side] += variance;
}

static int by_size(const void *a, const void *b)
{
    const struct byte_change *first = a;
    const struct byte_change *second = b;
    int order = larger_first(byte_change_size(first), byte_change_size(second));
    order = order != 0 ? order : strcmp(first->words, second->words);
    return order != 0 || first->name == NULL ? order : strcmp(first->name, second->name);
}

static void keep_real(struct byte_changes *changes)
{
    size_t count = 0;
    for (size_t index = 0; index < changes->all.count; index++)
        if (byte_change_is_real(&changes->all.items[index]))
            changes->all.items[count++] = changes->all.items[index];
    changes->all.count = count;
    ARRAY_SORT(changes->all, by_size);
}

static void clear(struct byte_changes *changes)
{
    free(changes->all.items);
    intern_clear(&changes->keys);
    intern_clear(&changes->strings);
}

/* ---- Accounts ---- */

/* An owner that has a site may still go by a name of its own, such as a tensor's. */
static char *lasting_name(const struct owner *owner)
{
    char *label = owner->site != NULL ? site_label(owner->site) : NULL;
    bool is_label = label != NULL && strcmp(label, owner->name) == 0;
    free(label);
    return is_label ? site_lasting_label(owner->site) : must_format("%s", owner->name);
}

static void add_account(struct account_changes *changes, const struct account *account,
                        enum side side)
{
    const struct account_point *peak = &account->points.items[account->peak];
    changes->total.bytes[side] = peak->total;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->peak.bytes == 0)
            continue;
        double variance = pow((double)owner->peak.deviation, 2);
        struct byte_change who = {OWNER_KIND_KEYS[owner->kind], OWNER_KIND_WORDS[owner->kind],
                                  .is_in_account = true};
        add(&changes->kinds, who, side, owner->peak.bytes, variance);
        char *name = lasting_name(owner);
        who.group = owner->group;
        who.name = name;
        add(&changes->owners, who, side, owner->peak.bytes, variance);
        free(name);
    }
    add(&changes->kinds, (struct byte_change){"unexplained", "unexplained", .is_in_account = true},
        side, peak->unexplained, 0);
}

struct account_changes account_changes_of(const struct model sides[2])
{
    struct account_changes changes = {
        .scopes = {sides[BEFORE].account.scope, sides[AFTER].account.scope}};
    changes.is_compared =
        changes.scopes[BEFORE] > ACCOUNT_SAMPLE && changes.scopes[AFTER] > ACCOUNT_SAMPLE;
    for (enum side side = BEFORE; changes.is_compared && side <= AFTER; side++)
        add_account(&changes, &sides[side].account, side);
    ARRAY_SORT(changes.kinds.all, by_size);
    keep_real(&changes.owners);
    return changes;
}

void account_changes_free(struct account_changes *changes)
{
    clear(&changes->kinds);
    clear(&changes->owners);
}

/* ---- Domains ---- */

/* The number of samples has a Poisson distribution, and they weigh about the same. */
static void add_figure(struct byte_changes *changes, struct byte_change who, enum side side,
                       uint64_t bytes, uint64_t samples)
{
    if (bytes != 0)
        add(changes, who, side, bytes, samples != 0 ? pow((double)bytes, 2) / (double)samples : 0);
}

static void add_domain(struct domain_changes *changes, const struct domain *domain, enum side side)
{
    char *title = domain_title(domain);
    uint64_t sampled = domain->is_estimated;
    for (size_t index = 0; index < domain->sites.count; index++) {
        const uint64_t *of = domain->sites.items[index]->figures.usage.of;
        char *name = site_lasting_label(domain->sites.items[index]->site);
        struct byte_change who = {DOMAIN_KIND_NAMES[domain->kind], title, domain->name, name,
                                  .is_in_account = domain->kind != DOMAIN_DEVICE};
        add_figure(&changes->at_peak, who, side, of[FIGURE_BYTES_AT_PEAK],
                   sampled * of[FIGURE_BUFFERS_AT_PEAK]);
        add_figure(&changes->requested, who, side, of[FIGURE_REQUESTED_BYTES],
                   sampled * of[FIGURE_GETS]);
        add_figure(&changes->live, who, side, of[FIGURE_LIVE_BYTES],
                   sampled * of[FIGURE_LIVE_BUFFERS]);
        free(name);
    }
    free(title);
}

struct domain_changes domain_changes_of(const struct model sides[2])
{
    struct domain_changes changes = {0};
    for (enum side side = BEFORE; side <= AFTER; side++)
        for (size_t index = 0; index < sides[side].domains.all.count; index++)
            add_domain(&changes, sides[side].domains.all.items[index], side);
    keep_real(&changes.at_peak);
    keep_real(&changes.requested);
    keep_real(&changes.live);
    return changes;
}

void domain_changes_free(struct domain_changes *changes)
{
    clear(&changes->at_peak);
    clear(&changes->requested);
    clear(&changes->live);
}
