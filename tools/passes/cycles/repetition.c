#include "passes/cycles/repetition.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"

#define LEAST_CYCLES 3
#define LEAST_UNEVEN_CYCLES 5
#define LEAST_GROWING_CYCLES 8
#define BURST_RATIO 3 /* of the pause between bursts to any pause within one */
#define PROBES 32
#define MOST_GETS_PER_WEIGHT 8
#define MOST_ROUNDS 4
#define SAME_PERIOD 1.15
#define SAME_TEMPORARIES 0.3

/* Places and periods count gets. */
struct get {
    const struct step *step;
    uint32_t reclaims_before;
    int32_t temporaries; /* live just before it */
};

struct occurrence {
    uint64_t value;
    uint32_t place;
};

struct candidate {
    struct anchor anchor;
    size_t cycles;
    size_t last_start;
    size_t last; /* the place where they end */
    double period;
    double live_temporaries; /* temporaries live where it opens a cycle, at the high end of the
                                doubt */
    size_t reclaims;         /* within its cycles */
    bool fixed_shapes;
    bool exact;
    bool even; /* its cycles are of about one length */
};

struct search {
    ARRAY(struct get) gets;
    ARRAY(size_t) site_gets;
    ARRAY(struct candidate) candidates;
    size_t dropped;   /* so many follow those: they cover too little */
    uint32_t *places; /* these three are scratch, for one value at a time */
    uint32_t *starts;
    uint32_t *gaps;
};

/* A temporary is a buffer that is freed soon enough to belong to one cycle, and before the end. */
static void list_gets(struct search *search, const struct step *steps, size_t count)
{
    size_t total = 0;
    for (size_t index = 0; index < count; index++)
        total += steps[index].kind == STEP_GET;
    ARRAY_EXTEND(search->gets, total + 2);
    struct get *gets = search->gets.items;
    ARRAY(size_t) after_get = {0}; /* by slot; 0 if it was got before these steps */
    size_t place = 0;
    uint32_t reclaims = 0;
    for (const struct step *step = steps; step != steps + count; step++) {
        if (step->kind == STEP_FORGET || step->kind == STEP_SAMPLE)
            continue;
        size_t since = *ARRAY_AT(after_get, step->slot);
        after_get.items[step->slot] = 0;
        if (step->kind == STEP_GET) {
            (*ARRAY_AT(search->site_gets, step->site))++;
            gets[place].step = step;
            gets[place].reclaims_before = reclaims;
            after_get.items[step->slot] = ++place;
        } else if (step->kind != STEP_HOLD) {
            reclaims++;
            if (since != 0 && place < total && place - since <= total / LEAST_CYCLES) {
                gets[since].temporaries++;
                gets[place].temporaries--;
            }
        }
    }
    for (place = 1; place < total; place++)
        gets[place].temporaries += gets[place - 1].temporaries;
    search->gets.count = total;
    free(after_get.items);
}

static int by_number(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static int by_value_and_place(const void *a, const void *b)
{
    const struct occurrence *first = a;
    const struct occurrence *second = b;
    if (first->value != second->value)
        return first->value < second->value ? -1 : 1;
    return by_number(&first->place, &second->place);
}

static void sort_gaps(struct search *search, const uint32_t *places, size_t count)
{
    for (size_t index = 1; index < count; index++)
        search->gaps[index - 1] = places[index] - places[index - 1];
    qsort(search->gaps, count - 1, sizeof *search->gaps, by_number);
}

static bool most_are_within(const uint32_t *gaps, size_t count, double middle, double ratio)
{
    size_t near = 0;
    for (size_t index = 0; index < count; index++)
        near += gaps[index] <= middle * ratio && gaps[index] * ratio >= middle;
    /* The first cycle is often unlike the others. */
    return near >= 2 && 4 * (near + (count <= 4)) >= 3 * count;
}

static bool sizes_repeat(const struct search *search, size_t start, size_t period)
{
    const struct get *gets = search->gets.items + start;
    size_t same = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t place = probe * period / PROBES;
        same += start + place + period < search->gets.count &&
                gets[place].step->size == gets[place + period].step->size;
    }
    return 4 * same >= (size_t)3 * PROBES;
}

static double live_temporaries_at(const struct search *search, const uint32_t *starts, size_t count)
{
    double sum = 0;
    double squares = 0;
    /* Nothing is left over from an earlier request when the first begins. */
    for (size_t index = 1; index < count; index++) {
        double live = search->gets.items[starts[index]].temporaries;
        sum += live;
        squares += live * live;
    }
    double samples = (double)(count - 1);
    double mean = sum / samples;
    return mean + 2 * sqrt(fmax(squares / samples - mean * mean, 0) / samples);
}

/* Uneven cycles are believed only if most of their gets come from sites that recur. */
static bool sites_recur(const struct search *search, const struct candidate *candidate)
{
    size_t first = candidate->anchor.first;
    size_t recurring = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t place = first + probe * (candidate->last - first) / PROBES;
        uint32_t site = search->gets.items[place].step->site;
        recurring += 4 * search->site_gets.items[site] >= candidate->cycles;
    }
    return 4 * recurring >= (size_t)3 * PROBES;
}

/* A gap far beyond the others is no cycle: the site that loads may serve once more at the end. */
static size_t reclaims_within(const struct search *search, const uint32_t *starts, size_t count,
                              size_t end, size_t longest_cycle)
{
    const struct get *gets = search->gets.items;
    size_t reclaims = 0;
    for (size_t index = 0; index < count; index++) {
        size_t next = index + 1 < count ? starts[index + 1] : end;
        if (next - starts[index] <= longest_cycle)
            reclaims += gets[next].reclaims_before - gets[starts[index]].reclaims_before;
    }
    return reclaims;
}

static void consider(struct search *search, struct anchor anchor, const uint32_t *starts,
                     size_t count)
{
    sort_gaps(search, starts, count);
    uint32_t median = search->gaps[(count - 2) / 2];
    size_t longest_cycle = OUTLIER_RATIO * (size_t)search->gaps[(count - 2) * 3 / 4];
    bool fixed_shapes = sizes_repeat(search, starts[(count - 1) / 2], median);
    struct candidate candidate = {
        .fixed_shapes = fixed_shapes,
        .exact = most_are_within(search->gaps, count - 1, median, 1.02) &&
                 (fixed_shapes || (anchor.trait != TRAIT_SIZE && count > LEAST_CYCLES)),
        .even = most_are_within(search->gaps, count - 1, median, 1.6),
    };
    if (!candidate.exact && (anchor.trait == TRAIT_SIZE || count < LEAST_UNEVEN_CYCLES))
        return;
    /* The same size, or the same function, may also serve while the model loads. */
    for (; candidate.exact && anchor.trait != TRAIT_SITE && count > LEAST_CYCLES; starts++, count--)
        if (starts[1] - starts[0] >= 0.9 * median && starts[1] - starts[0] <= 1.5 * median)
            break;

    anchor.first = starts[0];
    candidate.anchor = anchor;
    candidate.cycles = count;
    candidate.period =
        candidate.exact ? median : (double)(starts[count - 1] - starts[0]) / (double)(count - 1);
    candidate.live_temporaries = live_temporaries_at(search, starts, count);
    size_t end = min_size(starts[count - 1] + (size_t)candidate.period, search->gets.count - 1);
    candidate.last_start = starts[count - 1];
    candidate.last = end;
    candidate.reclaims = reclaims_within(search, starts, count, end, longest_cycle);
    candidate.anchor.may_load = !fixed_shapes && candidate.period <= MOST_GETS_PER_WEIGHT;
    if (candidate.exact || sites_recur(search, &candidate))
        *ARRAY_PUSH(search->candidates) = candidate;
}

/* Splits the gaps where they differ most, into those within bursts and those between. */
static void consider_bursts(struct search *search, struct anchor anchor, size_t count)
{
    const uint32_t *places = search->places;
    const uint32_t *gaps = search->gaps;
    sort_gaps(search, places, count);
    double widest = BURST_RATIO;
    for (size_t index = 1; index + LEAST_CYCLES <= count; index++) {
        if (gaps[index] >= widest * gaps[index - 1]) {
            widest = (double)gaps[index] / gaps[index - 1];
            anchor.pause = (uint64_t)sqrt((double)gaps[index] * gaps[index - 1]);
        }
    }
    if (anchor.pause == 0)
        return;
    size_t bursts = 0;
    for (size_t index = 0; index < count; index++)
        if (index == 0 || places[index] - places[index - 1] > anchor.pause)
            search->starts[bursts++] = places[index];
    consider(search, anchor, search->starts, bursts);
}

static void consider_trait(struct search *search, const struct sites *sites, enum trait trait)
{
    size_t total = search->gets.count;
    struct occurrence *all = must_alloc(total, sizeof *all);
    for (uint32_t place = 0; place < total; place++)
        all[place] =
            (struct occurrence){trait_of(sites, search->gets.items[place].step, trait), place};
    qsort(all, total, sizeof *all, by_value_and_place);
    for (size_t first = 0, count = 0; first < total; first += count) {
        struct anchor anchor = {.trait = trait, .value = all[first].value};
        for (count = 0; first + count < total && all[first + count].value == anchor.value; count++)
            search->places[count] = all[first + count].place;
        if (count >= LEAST_CYCLES) {
            consider(search, anchor, search->places, count);
            consider_bursts(search, anchor, count);
        }
    }
    free(all);
}

#define FOR_CANDIDATES(each, search)                                                          \
    for (const struct candidate *(each) = (search)->candidates.items;                         \
         (each) != NULL && (each) != (search)->candidates.items + (search)->candidates.count; \
         (each)++)

/* A loop that frees nothing counts only in its plainest form: one size, to the very end. */
static const struct candidate *growing_loop(const struct search *search)
{
    FOR_CANDIDATES(each, search)
    {
        if (each->exact && each->anchor.trait == TRAIT_SIZE && each->period <= 2 &&
            each->cycles >= LEAST_GROWING_CYCLES &&
            each->anchor.first + (each->cycles + 1) * (size_t)each->period >= search->gets.count)
            return each;
    }
    return NULL;
}

/* Requests are where most buffers are freed. */
static void keep_covering(struct search *search)
{
    size_t most = 0;
    FOR_CANDIDATES(each, search)
    {
        most = max_size(most, each->reclaims);
    }
    size_t all = search->gets.items[search->gets.count - 1].reclaims_before;
    size_t kept = 0;
    FOR_CANDIDATES(each, search)
    {
        /* Cycles that begin at the end of a request leave the first request out. */
        double covered = (double)each->reclaims * (1 + 1 / (double)each->cycles);
        size_t onward = all - search->gets.items[each->anchor.first].reclaims_before;
        if (covered >= 0.75 * (double)most && 3 * each->reclaims >= onward &&
            2 * each->reclaims >= each->cycles) {
            struct candidate covering = *each;
            search->candidates.items[each - search->candidates.items] =
                search->candidates.items[kept];
            search->candidates.items[kept++] = covering;
        }
    }
    search->dropped = search->candidates.count - kept;
    search->candidates.count = kept;
}

/* Nothing passes from one of its cycles to the next, and each has layers of its own. A longer
 * period is then something that happens every few requests. */
static bool is_whole_request(const struct search *search, const struct candidate *candidate)
{
    if (candidate->live_temporaries > 0)
        return false;
    FOR_CANDIDATES(each, search)
    {
        if (each->cycles >= 2 * candidate->cycles && each->live_temporaries > SAME_TEMPORARIES)
            return true;
    }
    return false;
}

static const struct candidate *outer_period(const struct search *search)
{
    const struct candidate *quietest = search->candidates.items;
    FOR_CANDIDATES(each, search)
    {
        quietest = each->live_temporaries < quietest->live_temporaries ? each : quietest;
    }
    const struct candidate *most_often = quietest;
    const struct candidate *longest = NULL;
    FOR_CANDIDATES(each, search)
    {
        bool quiet = each->live_temporaries <= quietest->live_temporaries + SAME_TEMPORARIES;
        if (quiet && each->cycles > most_often->cycles)
            most_often = each;
        if ((each->exact || (quiet && each->even)) &&
            (longest == NULL || each->period > longest->period))
            longest = each;
    }
    /* A timer that fires a few times during many requests also looks even. */
    bool may_be_timer = longest != NULL && !longest->exact &&
                        longest->cycles <= LEAST_UNEVEN_CYCLES + 1 &&
                        most_often->cycles >= OUTLIER_RATIO * longest->cycles;
    if (longest == NULL || may_be_timer || longest->period < most_often->period ||
        is_whole_request(search, most_often))
        return most_often;
    return longest;
}

/* Whether `one` sees requests that `other` misses, such as those of a loop that warms up. */
static bool sees_more(const struct candidate *one, const struct candidate *other)
{
    bool begins_sooner =
        (double)one->anchor.first + 0.75 * one->period <= (double)other->anchor.first;
    return one->cycles > other->cycles + (begins_sooner ? 0 : 1);
}

/* Of two with one period, the better misses no request and stands at its start. */
static bool is_better(const struct candidate *one, const struct candidate *other)
{
    if (sees_more(one, other) || sees_more(other, one))
        return sees_more(one, other);
    if (fabs(one->live_temporaries - other->live_temporaries) > SAME_TEMPORARIES)
        return one->live_temporaries < other->live_temporaries;
    return one->anchor.first < other->anchor.first;
}

static const struct candidate *best_phase(const struct search *search,
                                          const struct candidate *outer)
{
    const struct candidate *best = outer;
    FOR_CANDIDATES(each, search)
    {
        if (each->period <= outer->period * SAME_PERIOD &&
            each->period * SAME_PERIOD >= outer->period && is_better(each, best))
            best = each;
    }
    return best;
}

/* Cycles that are not exact are believed only where one site opens them all. Requests may as well
 * be the shorter or the exact cycles of another site, if that leaves as little live; or any exact
 * ones, if these are uneven and have no quiet start. */
static bool is_doubtful(const struct search *search, const struct candidate *best)
{
    if (!best->exact && (best->anchor.pause != 0 || best->anchor.trait != TRAIT_SITE))
        return true;
    bool is_weak = !best->even && best->live_temporaries > SAME_TEMPORARIES;
    FOR_CANDIDATES(each, search)
    {
        bool is_rival = each->cycles > best->cycles + 1 ||
                        (each->exact && 3 * each->cycles <= 2 * best->cycles);
        if (is_rival && each->anchor.trait == TRAIT_SITE &&
            ((is_weak && each->exact) ||
             each->live_temporaries <= best->live_temporaries + SAME_TEMPORARIES))
            return true;
    }
    return false;
}

/* One long request can have more layers than all the others, whose cycles then cover too little. */
static bool may_be_layers(const struct search *search, const struct candidate *best)
{
    const struct candidate *dropped = search->candidates.items + search->candidates.count;
    for (const struct candidate *each = dropped; each != dropped + search->dropped; each++)
        if (each->exact && each->anchor.trait == TRAIT_SITE && each->period > best->period &&
            each->anchor.first <= best->anchor.first && each->last > best->anchor.first &&
            each->live_temporaries + SAME_TEMPORARIES < best->live_temporaries)
            return true;
    return false;
}

/* A model's layers repeat as it loads, and may get more buffers than all its requests do. */
static bool may_precede_requests(const struct search *search, const struct candidate *candidate)
{
    const struct get *gets = search->gets.items;
    size_t end = search->gets.count - 1;
    uint64_t during =
        excess(gets[candidate->last].step->time, gets[candidate->anchor.first].step->time);
    uint64_t after = excess(gets[end].step->time, gets[candidate->last].step->time);
    return after > during || (!candidate->fixed_shapes && 100 * (end - candidate->last) > end);
}

struct outcome {
    struct anchor anchor;
    const struct step *first; /* the get that opens the first cycle; NULL if nothing repeats */
    const struct step *rest;  /* the one that opens the last, if the search should go on there */
    bool has_long_rest;       /* which is far too long to be one of these cycles */
};

static struct outcome search_steps(const struct sites *sites, const struct step *steps,
                                   size_t count)
{
    struct search search = {0};
    list_gets(&search, steps, count);
    size_t total = search.gets.count;
    search.places = must_alloc(3 * total, sizeof(uint32_t));
    search.starts = search.places + total;
    search.gaps = search.starts + total;
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        consider_trait(&search, sites, trait);

    struct outcome outcome = {0};
    const struct candidate *growing = growing_loop(&search);
    if (growing != NULL) {
        outcome = (struct outcome){.anchor = growing->anchor,
                                   .first = search.gets.items[growing->anchor.first].step};
        outcome.anchor.only_grows = true;
    }
    if (total != 0)
        keep_covering(&search);
    if (search.candidates.count != 0) {
        const struct candidate *best = best_phase(&search, outer_period(&search));
        outcome = (struct outcome){.anchor = best->anchor,
                                   .first = search.gets.items[best->anchor.first].step};
        outcome.anchor.is_doubtful = is_doubtful(&search, best) || may_be_layers(&search, best);
        if (may_precede_requests(&search, best))
            outcome.rest = search.gets.items[best->last_start].step;
        size_t rest = total - best->last_start;
        outcome.has_long_rest = (double)rest > OUTLIER_RATIO * best->period && 4 * rest > total;
    }
    free(search.places);
    free(search.site_gets.items);
    free(search.candidates.items);
    free(search.gets.items);
    return outcome;
}

/* Whether a get like this one came before `end`. Then it is a layer of the cycles found there. */
static bool came_before(const struct sites *sites, const struct step *steps, const struct step *end,
                        const struct step *get)
{
    for (const struct step *step = steps; step != end; step++)
        if (step->kind == STEP_GET &&
            (step->site == get->site ||
             (step->size == get->size &&
              trait_of(sites, step, TRAIT_CODE) == trait_of(sites, get, TRAIT_CODE))))
            return true;
    return false;
}

bool repetition_find(const struct sites *sites, const struct step *steps, size_t count,
                     struct anchor *anchor)
{
    const struct step *from = steps;
    size_t round = 0;
    bool is_long = false;
    for (; round < MOST_ROUNDS && from != NULL; round++) {
        struct outcome outcome = search_steps(sites, from, count - (size_t)(from - steps));
        bool is_known = outcome.first != NULL && came_before(sites, steps, from, outcome.first);
        if (outcome.first == NULL || (is_known && !is_long))
            break;
        *anchor = outcome.anchor;
        anchor->is_doubtful |= is_known;
        is_long = outcome.has_long_rest;
        for (const struct step *step = steps; step != from; step++)
            anchor->first += step->kind == STEP_GET;
        from = outcome.rest;
    }
    return round != 0;
}
