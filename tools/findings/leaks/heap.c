/* Memory that the program has freed, and that stays resident in glibc's heaps. */
#include <stdlib.h>
#include <string.h>

#include "findings/rules.h"

#define LEAST_FREE (48 * MIB)
#define LEAST_HEAPS 4
#define LEAST_IN_HEAP MIB

/* In the process that has the most. */
static size_t count_heaps(const struct reading *reading)
{
    size_t most = 0;
    for (size_t index = 0; index < reading->processes.count; index++) {
        const struct process_reading *process = &reading->processes.items[index];
        size_t heaps = 0;
        for (size_t place = 0; place < process->areas.count; place++)
            heaps += process->areas.items[place].kind == AREA_HEAP &&
                     process->areas.items[place].size >= LEAST_IN_HEAP;
        most = max_size(most, heaps);
    }
    return most;
}

/* Free memory has no site, but the one that asked for most small blocks has likely left it. */
static const struct site *busiest_site(const struct domains *domains)
{
    const struct site *busiest = NULL;
    uint64_t most = 0;
    for (size_t index = 0; index < domains->all.count; index++) {
        const struct domain *domain = domains->all.items[index];
        for (size_t place = 0; domain->kind == DOMAIN_SMALL_BLOCKS && place < domain->sites.count;
             place++) {
            const struct domain_site *one = domain->sites.items[place];
            uint64_t bytes = one->figures.usage.of[FIGURE_REQUESTED_BYTES];
            busiest = bytes > most ? one->site : busiest;
            most = max_size(most, bytes);
        }
    }
    return busiest;
}

void find_free_heap(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    const struct owner *owner = NULL;
    for (size_t index = 0; index < account->owners.count; index++)
        if (strcmp(account->owners.items[index].name, IDLE_NAME_PREFIX DOMAIN_NAME_GLIBC) == 0)
            owner = &account->owners.items[index];
    if (owner == NULL)
        return;
    /* What some moment of the last third had a use for is no waste. */
    const struct account_point *end = &account->points.items[account->end];
    uint64_t unused = UINT64_MAX;
    for (size_t point = 0; point <= account->end; point++)
        if (point + 1 >= account->end || account->points.items[point].time >= end->time / 3 * 2)
            unused = min_size(unused, owner->shares[point].bytes);
    if (end->reading == NULL || unused < max_size(LEAST_FREE, account_unreclaimable(end) / 4))
        return;

    const struct cause *cause = &CAUSES[CAUSE_THREAD_ARENAS];
    size_t heaps = count_heaps(end->reading);
    bool is_spread = heaps >= LEAST_HEAPS &&
                     !setting_is_in_effect(context->model, cause->settings, cause->takes_zero);
    const struct site *site = busiest_site(&context->model->domains);
    char *label = site != NULL ? site_label(site) : must_format("no known call site");
    add_finding(context,
                (struct finding){
                    .kind = FINDING_FREE_HEAP,
                    .is_problem = is_spread,
                    .bytes = unused,
                    .site = site,
                    .summary = must_format("glibc keeps %s of freed memory in RSS, in %zu heap%s",
                                           SIZE(unused), heaps, plural(heaps, "s")),
                    .evidence = must_format(
                        "%s Most small blocks came from %s.",
                        is_spread ? cause->reason : "Live blocks pin the heap's top.", label),
                    .next = is_spread ? cause_advice(cause, context->model)
                                      : must_format("%s", cause->cure),
                });
    free(label);
}
