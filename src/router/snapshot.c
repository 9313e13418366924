#include "router/snapshot.h"

#define STEPS_PER_RECORD 24 /* few, for the sake of small stacks */

/* The first number of a PLAN_CURSOR's tail. */
enum part {
    PART_STEPS, /* then a size and an offset plus 1 for each */
    PART_PLACE  /* after them: the cycle's length, then the cursor's fields */
};

static void take_live(const struct router *router, snapshot_emitter *emit)
{
    const struct reusing *workspace = &router->workspace;
    size_t page = workspace->backing.page_size;
    for (const struct buffer *buffer = workspace->buffers; buffer != NULL;
         buffer = buffer->hh.next) {
        if (buffer->idle)
            continue;
        struct record record = {.kind = RECORD_LIVE};
        record.live.size = buffer->size;
        record.live.page = reusing_offset_of(workspace, buffer) / page;
        record.live.pages = buffer->span / page;
        record.live.alignment = buffer->entry->type.alignment;
        record.live.spilled = buffer->spilled;
        record.live.pooled = buffer->reserved;
        emit(&record, buffer);
    }
}

static void take_idle(const struct router *router, snapshot_emitter *emit)
{
    size_t page = router->workspace.backing.page_size;
    for (const struct pool_entry *entry = router->pool.entries; entry != NULL;
         entry = entry->hh.next) {
        /* From the bottom of the stack up. Reserves are short, so each walk starts anew. */
        for (const struct buffer *done = NULL; done != entry->idle;) {
            const struct buffer *buffer = entry->idle;
            while (buffer->next != done)
                buffer = buffer->next;
            struct record record = {.kind = RECORD_IDLE};
            record.idle.size = buffer->size;
            record.idle.page = reusing_offset_of(&router->workspace, buffer) / page;
            record.idle.pages = buffer->span / page;
            record.idle.alignment = entry->type.alignment;
            emit(&record, buffer);
            done = buffer;
        }
    }
}

static void take_numbers(snapshot_emitter *emit, const uint64_t *numbers, size_t count)
{
    uint8_t tail[(1 + 2 * STEPS_PER_RECORD) * NUMBER_MAX_SIZE];
    uint8_t *end = tail;
    for (size_t index = 0; index < count; index++)
        end = number_encode(end, numbers[index]);
    emit(&(struct record){.kind = RECORD_PLAN_CURSOR,
                          .tail = tail,
                          .tail_size = (size_t)(end - tail)},
         NULL);
}

static void take_cursor(const struct router *router, snapshot_emitter *emit)
{
    const struct plan *plan = router->plan;
    uint64_t numbers[1 + 2 * STEPS_PER_RECORD];
    for (size_t number = 0; number < plan->step_count;) {
        size_t count = 0;
        numbers[count++] = PART_STEPS;
        for (; count < COUNT_OF(numbers) && number < plan->step_count; number++) {
            numbers[count++] = plan->steps[number].size;
            numbers[count++] = plan->steps[number].offset + 1;
        }
        take_numbers(emit, numbers, count);
    }
    const struct plan_cursor *cursor = &router->cursor;
    uint64_t place[4 + PLAN_CURSOR_HISTORY] = {PART_PLACE, plan->cycle_length, cursor->next,
                                               cursor->misses};
    for (size_t age = 0; age < PLAN_CURSOR_HISTORY; age++)
        place[4 + age] = cursor->recent[age];
    take_numbers(emit, place, COUNT_OF(place));
}

void snapshot_take(const struct router *router, snapshot_emitter *emit)
{
    const struct reusing *workspace = &router->workspace;
    take_live(router, emit);
    take_idle(router, emit);

    struct extent run = {0};
    uint64_t idle_since;
    while (residency_next_run(&workspace->pages, run.offset + run.size, &run, &idle_since)) {
        struct record record = {.kind = RECORD_HELD};
        record.held.page = run.offset / workspace->backing.page_size;
        record.held.pages = run.size / workspace->backing.page_size;
        record.held.idle_since = idle_since;
        emit(&record, NULL);
    }

    if (router->plan != NULL && router->plan->step_count != 0)
        take_cursor(router, emit);

    struct record record = {.kind = RECORD_STATE};
    record.state.footprint = router->counters.of[COUNTER_FOOTPRINT_BYTES];
    record.state.capacity = workspace->capacity;
    record.state.plan_stage = router->plan_stage;
    record.state.plan_seen = router->plan_seen;
    emit(&record, NULL);
}

static bool place_of(const struct router *router, uint64_t page, uint64_t pages,
                     struct extent *place)
{
    size_t page_size = router->workspace.backing.page_size;
    *place = (struct extent){page * page_size, pages * page_size};
    return page < SIZE_CEILING / page_size && pages < SIZE_CEILING / page_size && pages != 0;
}

static struct buffer *restore_buffer(struct router *router, const struct tarn_type *type,
                                     uint64_t page, uint64_t pages, bool spilled)
{
    struct extent place;
    if (!place_of(router, page, pages, &place))
        return NULL;
    struct buffer *buffer = reusing_restore(&router->workspace, type->size, place, spilled);
    if (buffer != NULL && !pool_adopt(&router->pool, buffer, type)) {
        reusing_free(&router->workspace, buffer);
        return NULL;
    }
    return buffer;
}

static struct buffer *restore_live(struct router *router, const struct record *record,
                                   const struct tarn_type *type)
{
    struct buffer *buffer =
        restore_buffer(router, type, record->live.page, record->live.pages, record->live.spilled);
    if (buffer == NULL)
        return NULL;
    buffer->reserved = record->live.pooled != 0 && !buffer->spilled;
    buffer->cold = false;
    router->lent += buffer->spilled ? 0 : buffer->span;
    counters_set_level(&router->counters, COUNTER_LIVE_BYTES,
                       router->counters.of[COUNTER_LIVE_BYTES] + buffer->size);
    return buffer;
}

static bool restore_idle(struct router *router, const struct record *record,
                         const struct tarn_type *type)
{
    struct buffer *buffer =
        restore_buffer(router, type, record->idle.page, record->idle.pages, false);
    if (buffer == NULL)
        return false;
    buffer->reserved = true;
    pool_reclaim(&router->pool, buffer);
    return true;
}

static bool restore_held(struct router *router, const struct record *record)
{
    struct extent run;
    if (!place_of(router, record->held.page, record->held.pages, &run) ||
        reusing_expand(&router->workspace, run.offset + run.size) != TARN_OK)
        return false;
    residency_restore(&router->workspace.pages, run, record->held.idle_since);
    return true;
}

static bool restore_state(struct router *router, const struct record *record)
{
    struct reusing *workspace = &router->workspace;
    uint64_t stage = record->state.plan_stage;
    bool needs_plan = stage == PLAN_WAITING || stage == PLAN_MATCHED;
    if (stage > PLAN_SETTLED || (needs_plan && router->plan == NULL) ||
        record->state.capacity < workspace->extents.top ||
        reusing_expand(workspace, record->state.capacity) != TARN_OK)
        return false;
    /* Held pages reach past the capacity, to the end of its last huge page. */
    workspace->capacity = record->state.capacity;
    router->plan_stage = (enum plan_stage)stage;
    router->plan_seen = record->state.plan_seen;
    counters_set_level(&router->counters, COUNTER_FOOTPRINT_BYTES, reusing_footprint(workspace));
    return true;
}

/* The next number of a tail, or 0 after its end. */
static uint64_t next_number(const uint8_t **in, const uint8_t *end)
{
    uint64_t number = 0;
    if (*in != NULL)
        *in = number_decode(*in, end, &number);
    return *in != NULL ? number : 0;
}

void snapshot_read_steps(const struct record *record, struct plan *plan, struct plan_cursor *cursor)
{
    const uint8_t *in = record->tail;
    const uint8_t *end = in + record->tail_size;
    uint64_t part = next_number(&in, end);
    while (part == PART_STEPS && in != NULL && in != end && plan->step_count < PLAN_MAX_STEPS) {
        struct plan_step *step = &plan->steps[plan->step_count++];
        step->size = min_size(next_number(&in, end), SIZE_CEILING / 2);
        step->offset = min_size(next_number(&in, end), SIZE_CEILING / 2) - 1;
    }
    if (part != PART_PLACE)
        return;
    plan->cycle_length = min_size(next_number(&in, end), plan->step_count);
    plan_index(plan);
    cursor->next = min_size(next_number(&in, end), plan->step_count);
    cursor->misses = next_number(&in, end);
    for (size_t age = 0; age < PLAN_CURSOR_HISTORY; age++)
        cursor->recent[age] = next_number(&in, end);
}

bool snapshot_restore(struct router *router, const struct record *record,
                      const struct tarn_type *type, struct buffer **buffer)
{
    *buffer = NULL;
    switch (record->kind) {
    case RECORD_LIVE:
        *buffer = restore_live(router, record, type);
        return *buffer != NULL;
    case RECORD_IDLE:
        return restore_idle(router, record, type);
    case RECORD_HELD:
        return restore_held(router, record);
    case RECORD_STATE:
        return restore_state(router, record);
    default:
        return false;
    }
}
