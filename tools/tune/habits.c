#include "tune/habits.h"

#include <stdlib.h>

#include "base/arith.h"

#define MOST_HABITS 65536
#define MOST_MATCHES 3
#define MOST_CANDIDATES 12

/* A type that holds less than this fraction of the peak could be any program's. */
#define NOTABLE_SHARE 128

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
        habit->gets++;
        habit->most_live = max_size(habit->most_live, ++habit->live);
        *ARRAY_AT(habits->buffers, slot) = (struct habit_buffer){number + 1, habits->clock};
    }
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

/* Weights are best: they are the same in every run, and come before the first request. Without
 * any, the size that is asked for most often is the likeliest to come again. */
static void propose_matches(const struct habits *habits, struct plan *plan)
{
    const struct habit *commonest = NULL;
    for (size_t index = 0; index < habits->list.count; index++) {
        const struct habit *habit = &habits->list.items[index];
        if (!is_notable(habits, habit))
            continue;
        if (commonest == NULL || habit->gets > commonest->gets)
            commonest = habit;
        if (plan->match_count < MOST_MATCHES && habit->longest >= habits->clock * 0.75 &&
            habit->live_bytes_at_first <= habits->peak_live_bytes / 2)
            add_match(plan, habit->type.size);
    }
    if (plan->match_count == 0 && habits->list.count != 0)
        add_match(plan, (commonest != NULL ? commonest : habits->list.items)->type.size);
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
}
