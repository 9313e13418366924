#include "plan/tune/size_profile.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"

#define MOST_ENTRIES 65536
#define MOST_MATCHES 3
#define MOST_CANDIDATES 12

/* A type that holds less than this fraction of the peak could be any program's. */
#define NOTABLE_SHARE 128

/* A stack with this fraction of the traffic, and gets in its last quarter, serves requests. */
#define SERVING_SHARE 32

/* A size is regular if it is never absent for more than this fraction of the serving. */
#define REGULAR_SHARE 8

static void note_arrival(struct arrivals *arrivals, double clock, uint64_t size)
{
    if (arrivals->gets++ == 0)
        arrivals->first = arrivals->last = clock;
    arrivals->longest_gap = fmax(arrivals->longest_gap, clock - arrivals->last);
    arrivals->last = clock;
    arrivals->bytes += (double)size;
}

static void begin_buffer(struct size_profile *profile, uint64_t slot,
                         const struct recorded_buffer *buffer, uint64_t alignment)
{
    uint64_t id = recorded_types_check(&profile->types, buffer->type, buffer->size);
    uint64_t key[] = {buffer->size, id, alignment};
    uint32_t number = intern_count(&profile->keys) < MOST_ENTRIES
                          ? intern_add(&profile->keys, key, sizeof key)
                          : intern_find(&profile->keys, key, sizeof key);
    if (number == profile->list.count) {
        struct profile_entry *added = ARRAY_PUSH(profile->list);
        recorded_types_describe(&profile->types, id, buffer->size, alignment, &added->type);
        added->live_bytes_at_first = profile->peak_live_bytes;
    }
    if (number != INTERN_ABSENT) {
        struct profile_entry *entry = &profile->list.items[number];
        note_arrival(&entry->arrivals, profile->clock, buffer->size);
        entry->most_live = max_size(entry->most_live, ++entry->live);
        *ARRAY_AT(profile->buffers, slot) = (struct profiled_buffer){number + 1, profile->clock};
    }
    if (buffer->stack != 0)
        note_arrival(ARRAY_AT(profile->stacks, buffer->stack), profile->clock, buffer->size);
    profile->clock += (double)buffer->size;
    profile->live_bytes += buffer->size;
    profile->peak_live_bytes = max_size(profile->peak_live_bytes, profile->live_bytes);
}

static void end_buffer(struct size_profile *profile, struct profiled_buffer *buffer)
{
    if (buffer->entry == 0)
        return;
    struct profile_entry *entry = &profile->list.items[buffer->entry - 1];
    double lifetime = profile->clock - buffer->since;
    entry->live--;
    entry->lifetimes += lifetime;
    entry->longest = fmax(entry->longest, lifetime);
    buffer->entry = 0;
}

static void end_all_buffers(struct size_profile *profile)
{
    for (size_t slot = 0; slot < profile->buffers.count; slot++)
        end_buffer(profile, &profile->buffers.items[slot]);
    profile->live_bytes = 0;
}

void size_profile_feed(struct size_profile *profile, const struct event *event)
{
    const struct record *record = &event->record;
    if (record->kind == RECORD_START) {
        end_all_buffers(profile);
    } else if (record->kind == RECORD_TYPE) {
        recorded_types_add(&profile->types, event);
    } else if (record->kind == RECORD_LIVE) {
        begin_buffer(profile, record->live.slot, &event->buffer, record->live.alignment);
    } else if (record->kind == RECORD_GET) {
        begin_buffer(profile, record->get.slot, &event->buffer, record->get.alignment);
    } else if (record->kind == RECORD_RECLAIM) {
        end_buffer(profile, ARRAY_AT(profile->buffers, record->reclaim.slot));
        profile->live_bytes -= event->buffer.size;
    }
}

static struct intern sizes_of(const struct size_profile *profile)
{
    struct intern sizes = {0};
    for (size_t index = 0; index < profile->list.count; index++) {
        uint64_t size = profile->list.items[index].type.size;
        intern_add(&sizes, &size, sizeof size);
    }
    return sizes;
}

void size_profile_note_master(struct size_profile *profile, const struct size_profile *master)
{
    struct intern sizes = sizes_of(master);
    for (size_t index = 0; index < profile->list.count; index++) {
        uint64_t size = profile->list.items[index].type.size;
        profile->list.items[index].is_masters |=
            intern_find(&sizes, &size, sizeof size) != INTERN_ABSENT;
    }
    intern_clear(&sizes);
}

void size_profile_compare(struct size_profile *profile, const struct size_profile *worker)
{
    struct intern sizes = sizes_of(worker);
    bool *shared = must_alloc(profile->list.count + 1, sizeof *shared);
    bool shares_any = false;
    for (size_t index = 0; index < profile->list.count; index++) {
        const struct profile_entry *entry = &profile->list.items[index];
        uint64_t size = entry->type.size;
        shared[index] =
            !entry->is_unshared && intern_find(&sizes, &size, sizeof size) != INTERN_ABSENT;
        shares_any |= shared[index];
    }
    for (size_t index = 0; shares_any && index < profile->list.count; index++)
        profile->list.items[index].is_unshared = !shared[index];
    free(shared);
    intern_clear(&sizes);
}

static int by_bytes_held(const void *first, const void *second)
{
    const struct profile_entry *a = first;
    const struct profile_entry *b = second;
    double difference = b->lifetimes * (double)b->type.size - a->lifetimes * (double)a->type.size;
    return (difference > 0) - (difference < 0);
}

static bool is_notable(const struct size_profile *profile, const struct profile_entry *entry)
{
    return entry->type.size != 0 &&
           entry->type.size * entry->most_live >= profile->peak_live_bytes / NOTABLE_SHARE;
}

static void add_match(struct plan *plan, uint64_t size)
{
    for (size_t index = 0; index < plan->match_count; index++) {
        if (plan->matches[index] == size)
            return;
    }
    plan->matches[plan->match_count++] = size;
}

/* When the first request came, or the end if there is no telling. Cycles would not do: where shapes
 * vary, repetition takes the first requests for loading. */
static double start_of_serving(const struct size_profile *profile)
{
    double start = profile->clock;
    for (size_t id = 0; id < profile->stacks.count; id++) {
        const struct arrivals *stack = &profile->stacks.items[id];
        if (stack->gets > 1 && stack->bytes >= profile->clock / SERVING_SHARE &&
            stack->last >= profile->clock * 0.75 && stack->first < start)
            start = stack->first;
    }
    return start;
}

static double longest_absence(const struct size_profile *profile, const struct profile_entry *entry,
                              double start)
{
    const struct arrivals *arrivals = &entry->arrivals;
    return fmax(arrivals->longest_gap,
                fmax(arrivals->first - start, profile->clock - arrivals->last));
}

/* The size that is likeliest to come soon under other requests: the commonest of the regular. */
static const struct profile_entry *likeliest(const struct size_profile *profile, double start,
                                             bool avoids_master)
{
    const struct profile_entry *end = profile->list.items + profile->list.count;
    double least = profile->clock;
    for (const struct profile_entry *entry = profile->list.items; entry < end; entry++) {
        if (!entry->is_unshared && !(avoids_master && entry->is_masters) &&
            longest_absence(profile, entry, start) < least)
            least = longest_absence(profile, entry, start);
    }
    double allowed = fmax(2 * least, (profile->clock - start) / REGULAR_SHARE);
    /* Better that the master matches than that a worker never does. */
    if (avoids_master && allowed > profile->clock / 2)
        allowed = profile->clock / 2;
    const struct profile_entry *best = NULL;
    for (const struct profile_entry *entry = profile->list.items; entry < end; entry++) {
        if (entry->is_unshared || (avoids_master && entry->is_masters) ||
            longest_absence(profile, entry, start) > allowed)
            continue;
        if (best == NULL || (is_notable(profile, entry) != is_notable(profile, best)
                                 ? is_notable(profile, entry)
                                 : entry->arrivals.gets > best->arrivals.gets))
            best = entry;
    }
    return best;
}

/* Weights are best: they are the same in every run, and come before the first request. Scratch
 * memory that a library keeps lives as long, but has the size of whichever request came first. */
static void propose_matches(const struct size_profile *profile, double start, struct plan *plan)
{
    bool fits_master = true;
    for (size_t index = 0; index < profile->list.count && plan->match_count < MOST_MATCHES;
         index++) {
        const struct profile_entry *entry = &profile->list.items[index];
        if (is_notable(profile, entry) && !entry->is_unshared && entry->arrivals.first <= start &&
            entry->longest >= profile->clock * 0.75 &&
            entry->live_bytes_at_first <= profile->peak_live_bytes / 2) {
            add_match(plan, entry->type.size);
            fits_master &= entry->is_masters;
        }
    }
    /* A master that matched would keep a reserve that it never uses. */
    const struct profile_entry *own = fits_master ? likeliest(profile, start, true) : NULL;
    if (own != NULL)
        add_match(plan, own->type.size);
    if (plan->match_count == 0 && profile->list.count != 0) {
        const struct profile_entry *any = likeliest(profile, start, false);
        add_match(plan, (any != NULL ? any : profile->list.items)->type.size);
    }
}

/* What a request allocates and keeps, such as a library's scratch memory, has another size in the
 * next run. Its reserve would then be a hole that nothing can use. */
static bool is_kept_from_request(const struct profile_entry *entry, double start)
{
    return entry->arrivals.first > start && entry->arrivals.gets <= 2 * entry->most_live;
}

/* A reserved buffer serves no other type, so only those that are mostly in use can pay. */
static void propose_pools(const struct size_profile *profile, double start, struct plan *plan)
{
    for (size_t index = 0; index < profile->list.count && plan->pool_count < MOST_CANDIDATES;
         index++) {
        const struct profile_entry *entry = &profile->list.items[index];
        uint64_t count = (uint64_t)(entry->lifetimes / (profile->clock + 1) + 0.5);
        if (count != 0 && entry->type.alignment == 0 && is_notable(profile, entry) &&
            !is_kept_from_request(entry, start))
            plan->pools[plan->pool_count++] =
                (struct plan_pool){entry->type, min_size(count, PLAN_MAX_POOL_COUNT)};
    }
}

double size_profile_propose(struct size_profile *profile, struct plan *plan)
{
    end_all_buffers(profile);
    ARRAY_SORT(profile->list, by_bytes_held);
    double start = start_of_serving(profile);
    propose_matches(profile, start, plan);
    propose_pools(profile, start, plan);
    return start;
}

void size_profile_free(struct size_profile *profile)
{
    intern_clear(&profile->keys);
    free(profile->list.items);
    free(profile->types.by_id.items);
    free(profile->buffers.items);
    free(profile->stacks.items);
}
