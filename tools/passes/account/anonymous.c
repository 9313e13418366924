#include "passes/account/anonymous.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/sums.h"
#include "passes/account/arenas.h"
#include "passes/account/files.h"
#include "passes/account/segments.h"
#include "passes/account/unrecorded.h"

#define EARLIER "from before the recording"

/* The pools that are not one caller's mappings. */
enum {
    POOL_UNKNOWN, /* glibc's big blocks are here, among what no call of mmap told of */
    POOL_HEAP,
    POOL_JEMALLOC,
    POOL_NEXT, /* the mappings of an allocator that was preloaded behind tarn */
    POOL_OF_CALLERS,
    NO_POOL = UINT32_MAX
};

struct pool {
    double bytes;             /* that the process is charged for */
    double claimed, variance; /* of the samples in it */
    double withheld;          /* in use by the allocator's own figure, beyond what samples claim */
    double earlier;     /* of its bytes, those at addresses that were mapped before the recording */
    const char *keeper; /* the source of its samples, or NULL if it has none */
};

/* One source's samples. All but the last two are by weight. */
struct sampling {
    struct source source;
    double weight, variance, overhead;
    double exact, inherited; /* the first is of its blocks that are no samples */
    double scale;            /* of the claims, to meet the allocator's own figure */
    double missed; /* the part of the allocator's own figure that the samples cannot stand for */
};

struct claim {
    const struct held *held;
    uint32_t pool;
    struct charge charge; /* of each byte that it stands for */
};

struct work {
    struct ledger *ledger;
    const struct reading *reading;
    const struct process_reading *process;
    struct lineage lineage;
    const struct process_reading *first; /* its first reading, if it was attached to; or NULL */
    struct segments segments;
    struct idle_arena arena;
    struct intern callers;
    ARRAY(struct pool) pools;
    ARRAY(struct sampling) samplings;
    ARRAY(struct claim) claims;
};

/* ---- Pools ---- */

/* The workspace is the first of tarn's two ranges, and its jemalloc the second. */
static bool is_in_range(const struct work *work, const struct area *area, uint64_t number)
{
    uint64_t address = area->start + area->size / 2; /* a spare page may lie before the range */
    const struct holdings *settings = work->lineage.settings;
    return settings != NULL &&
           address - settings->base - number * settings->range < settings->range;
}

static uint32_t pool_of(struct work *work, const struct segment *segment)
{
    if (segment->held == NULL && is_in_range(work, segment->area, 0))
        return NO_POOL;
    if (segment->held == NULL && is_in_range(work, segment->area, 1))
        return POOL_JEMALLOC;
    if (segment->held == NULL)
        return segment->area->kind == AREA_HEAP    ? POOL_HEAP
               : segment->area->kind == AREA_OTHER ? POOL_UNKNOWN
                                                   : NO_POOL;
    const struct holding *holding = segment->held->holding;
    if (holding->source.kind != DOMAIN_MAPPINGS)
        return NO_POOL;
    if (holding->site->depth == 0)
        return POOL_NEXT;
    uint32_t number = POOL_OF_CALLERS + intern_add(&work->callers, holding->site->locations,
                                                   sizeof *holding->site->locations);
    ARRAY_EXTEND(work->pools, number + 1);
    return number;
}

/* ---- Samples ---- */

static struct sampling *sampling_of(struct work *work, struct source source)
{
    for (size_t index = 0; index < work->samplings.count; index++)
        if (work->samplings.items[index].source.name == source.name)
            return &work->samplings.items[index];
    struct sampling *added = ARRAY_PUSH(work->samplings);
    *added = (struct sampling){.source = source, .scale = 1};
    return added;
}

/* For each byte of a block: glibc adds a word, and rounds up to 16 bytes and at least 32. */
static double overhead_of(const struct holding *holding)
{
    if (strcmp(holding->source.name, DOMAIN_NAME_GLIBC) != 0)
        return 0;
    return (double)(max_size(align_up(holding->size + 8, 16), 32) - holding->size) /
           (double)holding->size;
}

/* Of the estimate that this sample is a term of. */
static double variance_of(const struct holding *holding)
{
    return (double)holding->weight * (double)excess(holding->weight, holding->size);
}

/* A sample that is older than what covers it was freed unseen, as an inherited one is. */
static bool is_stale(const struct held *sample, const struct held *cover)
{
    return cover != NULL &&
           (cover->generation < sample->generation || cover->holding->made > sample->holding->made);
}

static void add_claim(struct work *work, const struct held *held)
{
    const struct holding *holding = held->holding;
    struct sampling *sampling = sampling_of(work, holding->source);
    sampling->inherited += held->generation != 0 ? (double)holding->weight : 0;
    if (!is_sample(holding)) {
        sampling->exact += (double)holding->size;
        return;
    }
    double gross = 1 + overhead_of(holding);
    sampling->weight += (double)holding->weight;
    sampling->overhead += (double)holding->weight * (gross - 1);
    sampling->variance += variance_of(holding) * gross * gross;

    const struct segment *segment = segments_find(&work->segments, holding->address);
    uint32_t pool = segment != NULL ? pool_of(work, segment) : NO_POOL;
    if (pool == NO_POOL || is_stale(held, segment->held))
        return;
    struct charge charge = charge_of(work->process, holding->address,
                                     min_size(holding->address + holding->size, segment->end));
    charge.exclusive /= (double)holding->size;
    charge.shared /= (double)holding->size;
    *ARRAY_PUSH(work->claims) = (struct claim){held, pool, charge};
    work->pools.items[pool].keeper = holding->source.name;
}

/* Moves the samples' sum towards the allocator's own figure, by three deviations at most. */
static void calibrate(const struct work *work, struct sampling *sampling)
{
    const struct allocator_level *level =
        work->lineage.own == NULL
            ? NULL
            : holdings_level(&work->lineage.own->holdings, sampling->source, work->process->time);
    double own = sampling->weight + sampling->exact - sampling->inherited;
    /* After much was freed, an old figure says more of the old samples' error than of these. */
    if (level == NULL || sampling->weight == 0 ||
        (double)(level->recorded - level->observed) > own * 1.25 + (double)MIB)
        return;
    double miss =
        (double)level->used - (double)level->recorded - sampling->inherited - sampling->overhead;
    double bound = 3 * sqrt(sampling->variance);
    double gross = sampling->weight + sampling->overhead;
    sampling->scale = fmax(1 + fmin(fmax(miss, -bound), bound) / gross, 0);
    sampling->missed = fmax(miss - bound, 0) / gross;
}

static void weigh_claims(struct work *work)
{
    for (size_t index = 0; index < work->samplings.count; index++)
        calibrate(work, &work->samplings.items[index]);
    for (const struct claim *claim = work->claims.items;
         claim != work->claims.items + work->claims.count; claim++) {
        const struct holding *holding = claim->held->holding;
        const struct sampling *sampling = sampling_of(work, holding->source);
        struct pool *pool = &work->pools.items[claim->pool];
        double part = charge_total(claim->charge) * (1 + overhead_of(holding));
        pool->claimed += (double)holding->weight * part * sampling->scale;
        pool->withheld += (double)holding->weight * part * sampling->missed;
        pool->variance += variance_of(holding) * part * part;
    }
}

/* ---- Entries ---- */

static struct claimant claimant_of(const struct holding *holding)
{
    const struct site *site = holding->site;
    struct claimant claimant = {owner_kind_of(holding->source.kind), holding->label, NULL, site,
                                holding->type};
    if (holding->source.kind == DOMAIN_BUFFERS)
        claimant.group = site->arena != NULL || site->weights != NULL ? site->remark : NULL;
    else if (claimant.kind == OWNER_BUFFERS)
        claimant.group = holding->source.name;
    return claimant;
}

/* `charge` is for each of `bytes`. */
static void enter(struct work *work, const struct held *held, struct charge charge, double bytes,
                  double requested)
{
    struct claimant claimant = claimant_of(held->holding);
    double variance = variance_of(held->holding);
    const void *shared = work->reading->processes.count > 1 ? held->holding : NULL;
    double copied = held->is_copy ? charge.exclusive : 0;
    double rest = charge_total(charge) - copied;
    ledger_add(work->ledger, claimant,
               (struct amount){bytes * rest, variance * rest * rest, requested,
                               variance != 0 ? bytes * rest : 0, shared});
    claimant.group = OWNER_KIND_WORDS[claimant.kind];
    claimant.kind = OWNER_COPIED;
    ledger_add(work->ledger, claimant,
               (struct amount){bytes * copied, variance * copied * copied, 0,
                               variance != 0 ? bytes * copied : 0, shared});
}

static void enter_claim(struct work *work, const struct claim *claim)
{
    const struct holding *holding = claim->held->holding;
    const struct pool *pool = &work->pools.items[claim->pool];
    double estimate = (double)holding->weight * sampling_of(work, holding->source)->scale;
    double bytes = pool->claimed > pool->bytes ? estimate * pool->bytes / pool->claimed : estimate;
    enter(work, claim->held, claim->charge, bytes, claim->held->generation == 0 ? estimate : 0);
    double part = charge_total(claim->charge) * overhead_of(holding);
    ledger_add(work->ledger,
               (struct claimant){.kind = OWNER_SMALL_BLOCKS, .name = "glibc's headers and padding"},
               (struct amount){bytes * part, variance_of(holding) * part * part, 0, bytes * part,
                               holding});
}

/* No sample tells what is in use of the memory that was there before. */
static void enter_earlier(struct work *work, uint32_t number)
{
    const struct pool *pool = &work->pools.items[number];
    double rest = pool->bytes - pool->claimed;
    struct claimant claimant = {.kind = OWNER_SMALL_BLOCKS, .name = EARLIER ", or free"};
    if (number == POOL_UNKNOWN) {
        claimant =
            (struct claimant){.kind = OWNER_MAPPINGS, .name = EARLIER ", with any Python objects"};
        rest = fmin(rest, pool->earlier);
    }
    ledger_add(work->ledger, claimant, (struct amount){.bytes = rest, .variance = pool->variance});
}

static double bytes_mapped_earlier(const struct work *work, const struct segment *segment)
{
    double bytes = 0;
    for (size_t index = 0; index < work->first->areas.count; index++) {
        const struct area *area = &work->first->areas.items[index];
        uint64_t start = max_size(area->start, segment->start);
        uint64_t end = min_size(area->start + area->size, segment->end);
        if (start < end)
            bytes += charge_total(charge_of(work->process, start, end));
    }
    return bytes;
}

/* A worker that was forked before the recording knows its parent's buffers only by their range.
 * Returns what is left of the segment's charge. */
static struct charge enter_inherited(struct work *work, const struct segment *segment,
                                     struct charge charge)
{
    const struct holdings *settings = work->lineage.settings;
    uint64_t end = min_size(segment->end, settings->base + settings->inherited);
    if (settings->inherited == 0 || end <= segment->start)
        return charge;
    struct charge part = charge_of(work->process, segment->start, end);
    ledger_add_named(work->ledger, OWNER_BUFFERS, "inherited before the recording",
                     charge_total(part));
    return (struct charge){charge.exclusive - part.exclusive, charge.shared - part.shared};
}

static const struct process_reading *first_reading(const struct model *model,
                                                   const struct work *work)
{
    const struct holdings *settings = work->lineage.settings;
    if (settings == NULL || !settings->is_attached)
        return NULL;
    for (const struct reading *reading = model->readings.all.items; reading < work->reading;
         reading++) {
        const struct process_reading *seen = reading_find(reading, work->process->pid);
        if (seen != NULL && seen->time >= settings->time_zero)
            return seen;
    }
    return work->process;
}

static void enter_rest_of_pool(struct work *work, uint32_t number)
{
    const struct pool *pool = &work->pools.items[number];
    const struct holdings *settings = work->lineage.settings;
    if (work->first != NULL && number < POOL_NEXT) {
        enter_earlier(work, number);
        return;
    }
    if (number == POOL_UNKNOWN)
        return;
    const char *keeper = pool->keeper;
    if (keeper == NULL && number < POOL_OF_CALLERS && settings != NULL &&
        settings->small_source != NULL)
        keeper = number == POOL_HEAP ? DOMAIN_NAME_GLIBC : settings->small_source;
    if (keeper == NULL && number < POOL_OF_CALLERS)
        ledger_add_named(work->ledger, OWNER_SMALL_BLOCKS, "malloc's heap, which was not sampled",
                         pool->bytes);
    if (keeper == NULL)
        return;
    char *name = must_format(IDLE_NAME_PREFIX "%s", keeper);
    ledger_add(work->ledger, (struct claimant){.kind = OWNER_IDLE, .name = name},
               (struct amount){pool->bytes - pool->claimed - pool->withheld, pool->variance, 0,
                               pool->claimed, NULL});
    free(name);
}

static void enter_area(struct work *work, const struct segment *segment, double bytes)
{
    const struct site *site = segment->last_user != NULL ? segment->last_user->holding->site : NULL;
    if (is_in_range(work, segment->area, 0))
        ledger_add(work->ledger,
                   (struct claimant){OWNER_IDLE, site != NULL ? NULL : WORKSPACE_IDLE,
                                     WORKSPACE_IDLE, site, NULL},
                   (struct amount){.bytes = bytes});
    else
        account_plain_area(work->ledger, work->reading, segment->area, bytes);
}

/* Returns what is left of the block's charge. */
static struct charge enter_idle_arena(struct work *work, struct charge charge)
{
    double share = work->arena.share;
    char *name = must_format(IDLE_NAME_PREFIX "%s's arena between runs", work->arena.runtime);
    ledger_add_named(work->ledger, OWNER_IDLE, name, charge_total(charge) * share);
    free(name);
    return (struct charge){charge.exclusive * (1 - share), charge.shared * (1 - share)};
}

static void enter_segment(struct work *work, const struct segment *segment)
{
    uint32_t pool = pool_of(work, segment);
    struct charge charge = charge_of(work->process, segment->start, segment->end);
    if (segment->held != NULL && is_block_of(segment->held, work->arena.runtime))
        charge = enter_idle_arena(work, charge);
    if (work->first != NULL && pool == POOL_UNKNOWN)
        work->pools.items[pool].earlier += bytes_mapped_earlier(work, segment);
    if (work->first != NULL && segment->held == NULL && is_in_range(work, segment->area, 0))
        charge = enter_inherited(work, segment, charge);
    if (pool != NO_POOL && (pool < POOL_OF_CALLERS || work->pools.items[pool].keeper != NULL))
        work->pools.items[pool].bytes += charge_total(charge);
    else if (segment->held != NULL)
        enter(work, segment->held, charge, 1,
              segment->held->generation == 0 ? (double)(segment->end - segment->start) : 0);
    else
        enter_area(work, segment, charge_total(charge));
}

void account_anonymous(struct ledger *ledger, const struct model *model,
                       const struct reading *reading, const struct process_reading *process)
{
    if (process->is_reader) {
        ledger_add_named(ledger, OWNER_TARN, model->is_live ? "this command" : "tarn record",
                         charge_total(charge_of(process, 0, UINT64_MAX)));
        return;
    }
    struct work work = {ledger, reading, process, .lineage = lineage_of(model, reading, process)};
    if (work.lineage.settings == NULL &&
        (model->is_live || model_count_flagged(model, RECORDING_ATTACHED) != 0)) {
        account_unrecorded(ledger, reading, process);
        return;
    }
    work.first = first_reading(model, &work);
    work.segments = segments_of(process, &work.lineage);
    work.arena = arenas_find_idle(&work.lineage, process);
    ARRAY_EXTEND(work.pools, POOL_OF_CALLERS);
    for (size_t index = 0; index < work.lineage.all.count; index++) {
        enum domain_kind kind = work.lineage.all.items[index].holding->source.kind;
        if (kind != DOMAIN_BUFFERS && kind != DOMAIN_MAPPINGS)
            add_claim(&work, &work.lineage.all.items[index]);
    }
    weigh_claims(&work);
    for (size_t index = 0; index < work.segments.all.count; index++)
        enter_segment(&work, &work.segments.all.items[index]);
    for (size_t index = 0; index < work.claims.count; index++)
        enter_claim(&work, &work.claims.items[index]);
    for (uint32_t number = POOL_UNKNOWN; number < work.pools.count; number++)
        enter_rest_of_pool(&work, number);

    free(work.lineage.all.items);
    free(work.lineage.freed.items);
    free(work.segments.all.items);
    free(work.pools.items);
    free(work.samplings.items);
    free(work.claims.items);
    intern_clear(&work.callers);
}
