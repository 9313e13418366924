#include "plan/tune/size_profile.h"

#include <stdlib.h>

#include "base/arith.h"

#define MOST_HABITS 65536
#define MOST_MATCHES 3
#define MOST_CANDIDATES 12

/* A type that holds less than this fraction of the peak could be any program's. */
#define NOTABLE_SHARE 128

/* A stack with this fraction of the traffic, and gets in its last quarter, serves requests. */
#define SERVING_SHARE 32

/* A size is regular if it is never absent for more than this fraction of the serving. */
#define REGULAR_SHARE 8

static double later(double a, double b)
{
    return a > b ? a : b;
}

static void beat(struct rhythm *rhythm, double clock, uint64_t size)
{
    if (rhythm->gets++ == 0)
        rhythm->first = rhythm->last = clock;
    rhythm->longest_gap = later(rhythm->longest_gap, clock - rhythm->last);
    rhythm->last = clock;
    rhythm->bytes += (double)size;
}

static void begin_buffer(struct habits *habits, uint64_t slot, const struct recorded_buffer *buffer,
                         uint64_t alignment)
{
    uint64_t id = recorded_types_check(&habits->types, buffer->type, buffer->size);
    uint64_t key[] = {buffer->size, id, alignment};
    uint32_t number = intern_count(&habits->keys) < MOST_HABITS
                          ? intern_add(&habits->keys, key, sizeof key)
                          : intern_find(&habits->keys, key, sizeof key);
    if (number == habits->list.count) {
        struct habit *added = ARRAY_PUSH(habits->list);
        recorded_types_describe(&habits->types, id, buffer->size, alignment, &added->type);
        added->live_bytes_at_first = habits->peak_live_bytes;
    }
    if (number != INTERN_ABSENT) {
        struct habit *habit = &habits->list.items[number];
        beat(&habit->rhythm, habits->clock, buffer->size);
        habit->most_live = max_size(habit->most_live, ++habit->live);
        *ARRAY_AT(habits->buffers, slot) = (struct habit_buffer){number + 1, habits->clock};
    }
    if (buffer->stack != 0)
        beat(ARRAY_AT(habits->stacks, buffer->stack), habits->clock, buffer->size);
    habits->clock += (double)buffer->size;
    habits->live_bytes += buffer->size;
    habits->peak_live_bytes = max_size(habits->peak_live_bytes, habits->live_bytes);
}

static void end_buffer(struct habits *habits, struct habit_buffer *buffer)
{
    if (buffer->habit == 0)
        return;
    struct habit *habit = &habits->list.items[buffer->habit - 1];
    double lifetime = habits->clock - buffer->since;
    habit->live--;
    habit->lifetimes += lifetime;
    if (lifetime > habit->longest)
        habit->longest = lifetime;
    buffer->habit = 0;
}

static void end_all_buffers(struct habits *habits)
{
    for (size_t slot = 0; slot < habits->buffers.count; slot++)
        end_buffer(habits, &habits->buffers.items[slot]);
    habits->live_bytes = 0;
}

void habits_feed(struct habits *habits, const struct event *event)
{
    const struct record *record = &event->record;
    if (record->kind == RECORD_START) {
        end_all_buffers(habits);
    } else if (record->kind == RECORD_TYPE) {
        recorded_types_add(&habits->types, event);
    } else if (record->kind == RECORD_LIVE) {
        begin_buffer(habits, record->live.slot, &event->buffer, record->live.alignment);
    } else if (record->kind == RECORD_GET) {
        begin_buffer(habits, record->get.slot, &event->buffer, record->get.alignment);
    } else if (record->kind == RECORD_RECLAIM) {
        end_buffer(habits, ARRAY_AT(habits->buffers, record->reclaim.slot));
        habits->live_bytes -= event->buffer.size;
    }
}

void habits_compare(struct habits *habits, const struct habits *worker)
{
    struct intern sizes = {0};
    for (size_t index = 0; index < worker->list.count; index++) {
        uint64_t size = worker->list.items[index].type.size;
        intern_add(&sizes, &size, sizeof size);
    }
    bool *shared = must_alloc(habits->list.count + 1, sizeof *shared);
    bool shares_any = false;
    for (size_t index = 0; index < habits->list.count; index++) {
        const struct habit *habit = &habits->list.items[index];
        uint64_t size = habit->type.size;
        shared[index] =
            !habit->is_peculiar && intern_find(&sizes, &size, sizeof size) != INTERN_ABSENT;
        shares_any |= shared[index];
    }
    for (size_t index = 0; shares_any && index < habits->list.count; index++)
        habits->list.items[index].is_peculiar = !shared[index];
    free(shared);
    intern_clear(&sizes);
}

static int by_bytes_held(const void *first, const void *second)
{
    const struct habit *a = first;
    const struct habit *b = second;
    double difference = b->lifetimes * (double)b->type.size - a->lifetimes * (double)a->type.size;
    return (difference > 0) - (difference < 0);
}

static bool is_notable(const struct habits *habits, const struct habit *habit)
{
    return habit->type.size != 0 &&
           habit->type.size * habit->most_live >= habits->peak_live_bytes / NOTABLE_SHARE;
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
static double start_of_serving(const struct habits *habits)
{
    double start = habits->clock;
    for (size_t id = 0; id < habits->stacks.count; id++) {
        const struct rhythm *stack = &habits->stacks.items[id];
        if (stack->gets > 1 && stack->bytes >= habits->clock / SERVING_SHARE &&
            stack->last >= habits->clock * 0.75 && stack->first < start)
            start = stack->first;
    }
    return start;
}

static double longest_absence(const struct habits *habits, const struct habit *habit, double start)
{
    const struct rhythm *rhythm = &habit->rhythm;
    return later(rhythm->longest_gap, later(rhythm->first - start, habits->clock - rhythm->last));
}

/* The size that is likeliest to come soon under other requests: the commonest of the regular. */
static uint64_t likeliest_size(const struct habits *habits, double start)
{
    const struct habit *end = habits->list.items + habits->list.count;
    double least = habits->clock;
    for (const struct habit *habit = habits->list.items; habit < end; habit++) {
        if (!habit->is_peculiar && longest_absence(habits, habit, start) < least)
            least = longest_absence(habits, habit, start);
    }
    double allowed = later(2 * least, (habits->clock - start) / REGULAR_SHARE);
    const struct habit *best = NULL;
    for (const struct habit *habit = habits->list.items; habit < end; habit++) {
        if (habit->is_peculiar || longest_absence(habits, habit, start) > allowed)
            continue;
        if (best == NULL || (is_notable(habits, habit) != is_notable(habits, best)
                                 ? is_notable(habits, habit)
                                 : habit->rhythm.gets > best->rhythm.gets))
            best = habit;
    }
    return (best != NULL ? best : habits->list.items)->type.size;
}

/* Weights are best: they are the same in every run, and come before the first request. Scratch
 * memory that a library keeps lives as long, but has the size of whichever request came first. */
static void propose_matches(const struct habits *habits, struct plan *plan)
{
    double start = start_of_serving(habits);
    for (size_t index = 0; index < habits->list.count && plan->match_count < MOST_MATCHES;
         index++) {
        const struct habit *habit = &habits->list.items[index];
        if (is_notable(habits, habit) && !habit->is_peculiar && habit->rhythm.first <= start &&
            habit->longest >= habits->clock * 0.75 &&
            habit->live_bytes_at_first <= habits->peak_live_bytes / 2)
            add_match(plan, habit->type.size);
    }
    if (plan->match_count == 0 && habits->list.count != 0)
        add_match(plan, likeliest_size(habits, start));
}

/* A reserved buffer serves no other type, so only those that are mostly in use can pay. */
static void propose_pools(const struct habits *habits, struct plan *plan)
{
    for (size_t index = 0; index < habits->list.count && plan->pool_count < MOST_CANDIDATES;
         index++) {
        const struct habit *habit = &habits->list.items[index];
        uint64_t count = (uint64_t)(habit->lifetimes / (habits->clock + 1) + 0.5);
        if (count != 0 && habit->type.alignment == 0 && is_notable(habits, habit))
            plan->pools[plan->pool_count++] =
                (struct plan_pool){habit->type, min_size(count, PLAN_MAX_POOL_COUNT)};
    }
}

void habits_propose(struct habits *habits, struct plan *plan)
{
    end_all_buffers(habits);
    if (habits->list.count != 0)
        qsort(habits->list.items, habits->list.count, sizeof *habits->list.items, by_bytes_held);
    propose_matches(habits, plan);
    propose_pools(habits, plan);
}

void habits_free(struct habits *habits)
{
    intern_clear(&habits->keys);
    free(habits->list.items);
    free(habits->types.by_id.items);
    free(habits->buffers.items);
    free(habits->stacks.items);
}
