#include "passes/changes.h"

#include <stdlib.h>
#include <string.h>

#include "model/sums.h"
#include "passes/rows.h"

static void add(struct changes_by_name *changes, const char *name, enum side side,
                const struct usage *usage)
{
    size_t number = intern_add(&changes->names, name, strlen(name));
    struct change *change = ARRAY_AT(changes->all, number);
    change->name = intern_key(&changes->names, number, NULL);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        change->of[side][figure] += usage->of[figure];
}

static struct changes_by_name finish(struct changes_by_name changes)
{
    size_t kept = 0;
    for (size_t index = 0; index < changes.all.count; index++) {
        const struct change *change = &changes.all.items[index];
        bool differs = false;
        /* Which site happened to grow the workspace is no change of that site's. */
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            differs |=
                figure != FIGURE_GROWTHS && change->of[BEFORE][figure] != change->of[AFTER][figure];
        if (differs)
            changes.all.items[kept++] = *change;
    }
    changes.all.count = kept;
    changes_rank(&changes, FIGURE_BYTES_AT_PEAK);
    return changes;
}

static void take_totals(const struct model *model, uint64_t *totals)
{
    memcpy(totals, model->counters.of, sizeof model->counters.of);
    struct cycles cycles = cycles_sum(model->processes.items, model->processes.count);
    const uint64_t *steady = cycles.phases[PHASE_STEADY].of;
    totals[TOTAL_CYCLES] = cycles.is_doubtful ? 0 : cycles.count;
    totals[TOTAL_PER_CYCLE] = steady[STAT_REQUESTED_BYTES] / max_size(steady[STAT_CYCLES], 1);
    for (size_t index = 0; index < model->processes.count; index++)
        totals[TOTAL_RESIDENT] += model->processes.items[index].resident.bytes;
}

struct comparison comparison_of(const struct model sides[2])
{
    struct comparison comparison = {.account = account_changes_of(sides),
                                    .domains = domain_changes_of(sides)};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        take_totals(&sides[side], comparison.totals[side]);
        for (size_t index = 0; index < sides[side].sites.all.count; index++) {
            const struct site *site = sides[side].sites.all.items[index];
            char *name = site_lasting_label(site);
            add(&comparison.sites, name, side, &site->usage);
            free(name);
        }
        for (size_t index = 0; index < sides[side].types.all.count; index++) {
            const struct type *type = sides[side].types.all.items[index];
            add(&comparison.types, type->name, side, &type->usage);
        }
    }
    comparison.sites = finish(comparison.sites);
    comparison.types = finish(comparison.types);
    return comparison;
}

static int by_change(const void *a, const void *b, void *figure)
{
    const struct change *first = a;
    const struct change *second = b;
    const enum figure order[] = {*(const enum figure *)figure, FIGURE_REQUESTED_BYTES};
    for (size_t rank = 0; rank < 2; rank++) {
        uint64_t one = distance(first->of[BEFORE][order[rank]], first->of[AFTER][order[rank]]);
        uint64_t other = distance(second->of[BEFORE][order[rank]], second->of[AFTER][order[rank]]);
        if (one != other)
            return one > other ? -1 : 1;
    }
    return strcmp(first->name, second->name);
}

void changes_rank(struct changes_by_name *changes, enum figure figure)
{
    if (changes->all.count != 0)
        qsort_r(changes->all.items, changes->all.count, sizeof(struct change), by_change, &figure);
}

void comparison_free(struct comparison *comparison)
{
    account_changes_free(&comparison->account);
    domain_changes_free(&comparison->domains);
    free(comparison->sites.all.items);
    free(comparison->types.all.items);
    intern_clear(&comparison->sites.names);
    intern_clear(&comparison->types.names);
}
