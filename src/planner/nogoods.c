#include "planner/nogoods.h"

#include <string.h>

bool nogoods_init(struct nogoods *nogoods, const struct part *part, const size_t *lower_bounds,
                  struct budget *budget)
{
    *nogoods = (struct nogoods){.part = part, .lower_bounds = lower_bounds, .budget = budget};
    if (!BUDGET_ALLOC(budget, nogoods->watches, part->count) ||
        !BUDGET_ALLOC(budget, nogoods->conflict_bounds, part->count) ||
        !BUDGET_ALLOC(budget, nogoods->conflict_items, part->count))
        return false;
    for (uint32_t item = 0; item < part->count; item++)
        nogoods->watches[item] = NO_NOGOOD;
    return true;
}

void nogoods_free(struct nogoods *nogoods)
{
    budget_free(nogoods->all);
    budget_free(nogoods->literals);
    budget_free(nogoods->watches);
    budget_free(nogoods->conflict_bounds);
    budget_free(nogoods->conflict_items);
}

void nogoods_add_to_conflict(struct nogoods *nogoods, uint32_t item, size_t bound)
{
    if (bound == 0)
        return;
    if (nogoods->conflict_bounds[item] == 0)
        nogoods->conflict_items[nogoods->conflict_size++] = item;
    /* The weakest literal that rules out the same aligned offsets. */
    bound = align_down(bound - 1, nogoods->part->items[item].alignment) + 1;
    nogoods->conflict_bounds[item] = max_size(nogoods->conflict_bounds[item], bound);
}

static void watch(struct nogoods *nogoods, uint32_t number, struct literal literal)
{
    nogoods->all[number].watched_bound = literal.bound;
    nogoods->all[number].next = nogoods->watches[literal.item];
    nogoods->watches[literal.item] = number;
}

/* Returns the nogood's count if all its literals are true. */
static uint32_t first_false(const struct nogoods *nogoods, const struct nogood *nogood)
{
    const struct literal *literals = nogoods->literals + nogood->start;
    uint32_t at = 0;
    while (at < nogood->count && nogoods->lower_bounds[literals[at].item] >= literals[at].bound)
        at++;
    nogoods->budget->steps += at + 4;
    return at;
}

bool nogoods_check_watches(struct nogoods *nogoods, uint32_t item)
{
    for (uint32_t *link = &nogoods->watches[item]; *link != NO_NOGOOD;
         nogoods->budget->steps += 2) {
        uint32_t number = *link;
        struct nogood *nogood = &nogoods->all[number];
        if (nogoods->lower_bounds[item] < nogood->watched_bound) {
            link = &nogood->next;
            continue;
        }
        const struct literal *literals = nogoods->literals + nogood->start;
        uint32_t unsatisfied = first_false(nogoods, nogood);
        if (unsatisfied == nogood->count) {
            for (uint32_t at = 0; at < nogood->count; at++)
                nogoods_add_to_conflict(nogoods, literals[at].item, literals[at].bound);
            return false;
        }
        *link = nogood->next;
        watch(nogoods, number, literals[unsatisfied]);
    }
    return true;
}

uint32_t nogoods_learn(struct nogoods *nogoods, uint32_t item)
{
    struct nogood nogood = {
        .start = nogoods->literal_count, .count = nogoods->conflict_size, .item = item};
    size_t top = 0;
    for (uint32_t at = 0; at < nogood.count; at++) {
        uint32_t other = nogoods->conflict_items[at];
        if (nogoods->lower_bounds[other] < nogoods->conflict_bounds[other]) {
            top = max_size(top, nogoods->conflict_bounds[other]);
            nogoods->conflict_items[at] = nogoods->conflict_items[nogood.pushed];
            nogoods->conflict_items[nogood.pushed++] = other;
        }
    }
    nogoods->budget->steps += nogood.count;
    if (nogood.pushed == 0 ||
        !BUDGET_RESERVE(nogoods->budget, nogoods->all, nogoods->count + (size_t)1) ||
        !BUDGET_RESERVE(nogoods->budget, nogoods->literals, nogood.start + nogood.count))
        return NO_NOGOOD;
    nogood.conflict_offset = excess(top, nogoods->part->items[item].size);
    for (uint32_t at = 0; at < nogood.count; at++) {
        uint32_t other = nogoods->conflict_items[at];
        nogoods->literals[nogoods->literal_count++] =
            (struct literal){nogoods->conflict_bounds[other], other};
        nogoods->conflict_bounds[other] = 0;
    }
    nogoods->conflict_size = 0;
    nogoods->all[nogoods->count] = nogood;
    watch(nogoods, nogoods->count, nogoods->literals[nogood.start]);
    return nogoods->count++;
}

size_t nogoods_implied_bound(const struct nogoods *nogoods, uint32_t number)
{
    const struct nogood *nogood = &nogoods->all[number];
    const struct literal *literals = nogoods->literals + nogood->start;
    const struct item *items = nogoods->part->items;
    size_t lower_bound = SIZE_MAX;
    for (uint32_t at = 0; at < nogood->pushed; at++)
        lower_bound = min_size(lower_bound, nogoods->lower_bounds[literals[at].item] +
                                                items[literals[at].item].size);
    nogoods->budget->steps += nogood->pushed;
    return align_up(lower_bound, items[nogood->item].alignment);
}

void nogoods_explain(struct nogoods *nogoods, uint32_t number)
{
    const struct nogood *nogood = &nogoods->all[number];
    size_t bound = nogoods->conflict_bounds[nogood->item];
    uint32_t place = 0;
    while (nogoods->conflict_items[place] != nogood->item)
        place++;
    nogoods->conflict_items[place] = nogoods->conflict_items[--nogoods->conflict_size];
    nogoods->conflict_bounds[nogood->item] = 0;
    nogoods_add_to_conflict(nogoods, nogood->item, nogood->conflict_offset);
    for (uint32_t at = 0; at < nogood->count; at++) {
        struct literal literal = nogoods->literals[nogood->start + at];
        if (at < nogood->pushed)
            literal.bound = excess(bound, nogoods->part->items[literal.item].size);
        nogoods_add_to_conflict(nogoods, literal.item, literal.bound);
    }
    nogoods->budget->steps += place + 2 * (uint64_t)nogood->count;
}

void nogoods_compact(struct nogoods *nogoods, uint32_t *numbers)
{
    for (uint32_t item = 0; item < nogoods->part->count; item++)
        nogoods->watches[item] = NO_NOGOOD;
    uint32_t count = nogoods->count;
    nogoods->count = 0;
    nogoods->literal_count = 0;
    for (uint32_t old = 0; old < count; old++) {
        if (numbers[old] == NO_NOGOOD)
            continue;
        struct nogood *nogood = &nogoods->all[nogoods->count];
        *nogood = nogoods->all[old];
        struct literal *literals = nogoods->literals + nogoods->literal_count;
        memmove(literals, nogoods->literals + nogood->start, nogood->count * sizeof *literals);
        nogood->start = nogoods->literal_count;
        nogoods->literal_count += nogood->count;
        numbers[old] = nogoods->count++;
        watch(nogoods, numbers[old], literals[first_false(nogoods, nogood) % nogood->count]);
    }
}
