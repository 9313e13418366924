/* An owner in the account that rises all through the work. This finds what ages cannot tell: a
 * queue that falls behind, whose entries are all young, and memory without allocations, such as
 * stacks. */
#include "findings/rules.h"
#include "passes/survivors.h"

#define LEAST_RISE (16 * MIB)

/* A mapping that is being touched for the first time grows in residence only. */
static uint64_t level_of(const struct owner *owner, size_t point)
{
    const struct owner_share *share = &owner->shares[point];
    return owner->site != NULL ? share->requested : share->bytes;
}

static bool rises_throughout(const struct account *account, const struct owner *owner, size_t first)
{
    const struct account_point *points = account->points.items;
    uint64_t rise = excess(level_of(owner, account->end), level_of(owner, first));
    if (rise < LEAST_RISE ||
        excess(owner->shares[account->end].bytes, owner->shares[first].bytes) < LEAST_RISE)
        return false;
    /* It must keep near the straight line between its ends, and have no step or plateau. */
    double duration = (double)(points[account->end].time - points[first].time);
    for (size_t point = first + 1; point < account->end; point++) {
        double part = (double)(points[point].time - points[first].time) / duration;
        double risen =
            ((double)level_of(owner, point) - (double)level_of(owner, first)) / (double)rise;
        if (risen < part - 0.15 || risen > part + 0.15)
            return false;
    }
    return owner->growth != 0;
}

static bool can_leak(const struct rule_context *context, const struct owner *owner)
{
    const struct sites *sites = &context->model->sites;
    if (owner->site == NULL)
        return owner->kind == OWNER_STACKS || owner->kind == OWNER_SHARED_MEMORY;
    for (size_t index = 0; index < context->leaks.count; index++)
        if (context->leaks.items[index].site != NULL &&
            sites_share_line(context->leaks.items[index].site, owner->site))
            return false;
    /* Buffers have floors, which growth.c judges exactly. */
    return owner->kind > OWNER_BUFFERS && owner->kind <= OWNER_MAPPINGS &&
           !is_import(sites, owner->site) &&
           cause_of_cache(sites, owner->site, DOMAIN_SMALL_BLOCKS) == NULL;
}

void find_rise(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    if (account->scope <= ACCOUNT_SAMPLE)
        return;
    const struct account_point *points = account->points.items;
    uint64_t end = points[account->end].time;
    size_t first = 0;
    while (points[first].time < end / 2)
        first++;
    if (end < SHORT_RUN || account->end < first + QUARTERS)
        return;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (!rises_throughout(account, owner, first) || !can_leak(context, owner))
            continue;
        *ARRAY_PUSH(context->leaks) = (struct leak){
            .site = owner->site,
            .name = owner->name,
            .kind = owner->kind,
            .is_estimate = owner->shares[account->end].error != 0,
            .bytes = owner->shares[account->end].bytes,
            .from = owner->shares[first].bytes,
            .to = owner->shares[account->end].bytes,
            .duration = end - points[first].time,
        };
    }
}
