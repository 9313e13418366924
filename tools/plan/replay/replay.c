#include "plan/replay/replay.h"

#include <stdlib.h>

#include "plan/replay/types.h"
#include "router/pace.h"
#include "router/snapshot.h"
#include "util/memory.h"

/* The range also bounds what a damaged recording can make the router's tables cost. */
#define FAKE_BASE ((uintptr_t)1 << 44)
#define FAKE_RANGE ((size_t)1 << 41)

/* With a decay of 0, every call sweeps the workspace, in time that grows with its size. Beyond
 * this size, a prediction waits until a fraction of the excess is idle. */
#define SWEPT_AT_ONCE GIB
#define UNSWEPT_SHARE 1024

struct replay {
    const struct changes *changes;
    bool only_counted; /* the run observed or guarded, so its routes say nothing */
    tarn_backing backing;
    uintptr_t next_spill;
    bool refuses_growth;
    bool run_moved; /* pages, for the present get */
    struct pace pace;
    uint64_t time;

    struct options options;
    struct plan recorded_plan;
    bool has_recorded_plan;
    bool has_router;
    struct router router;
    uint64_t next_tick;
    uint64_t last_call; /* the time of the last get or reclaim */

    ARRAY(struct buffer *) buffers; /* by slot; NULL if not live, or below the threshold */
    struct recorded_types types;
    struct prediction prediction;
};

static void *fake_spill(void *context, size_t size, size_t alignment)
{
    (void)size;
    (void)alignment;
    struct replay *replay = context;
    replay->next_spill += sizeof(void *);
    return (void *)(FAKE_BASE + FAKE_RANGE + replay->next_spill);
}

static void *fake_reserve(void *context, size_t *size)
{
    (void)context;
    *size = min_size(*size, FAKE_RANGE);
    return (void *)FAKE_BASE;
}

static bool fake_extend(void *context, void *data, size_t size)
{
    (void)data;
    (void)size;
    return !((const struct replay *)context)->refuses_growth;
}

static void fake_done(void *context, void *data, size_t size)
{
    (void)context;
    (void)data;
    (void)size;
}

static bool allows_moves(void *context)
{
    struct replay *replay = context;
    return replay->prediction.is_exact ? replay->run_moved
                                       : pace_allows(&replay->pace, replay->time);
}

static void fake_move(void *context, void *to, void *from, size_t size)
{
    (void)from;
    fake_done(context, to, size);
    pace_count_move(&((struct replay *)context)->pace);
}

static const struct mover MOVER = {allows_moves, fake_move};

struct replay *replay_create(const struct recording_header *header, const struct changes *changes)
{
    struct replay *replay = must_alloc(1, sizeof *replay);
    size_t page = max_size(header->page_size, 4 * KIB);
    size_t huge = header->huge_page_size;
    replay->changes = changes;
    replay->only_counted = (header->flags & (RECORDING_OBSERVED | RECORDING_GUARDED)) != 0;
    replay->backing = (tarn_backing){
        .context = replay,
        .allocate = fake_spill,
        .deallocate = fake_done,
        .page_size = page,
        .huge_page_size = is_power_of_two(huge) && huge / page >= 64 && huge <= GIB ? huge : 0,
        .reserve = fake_reserve,
        .unreserve = fake_done,
        .extend = fake_extend,
        .release = fake_done,
    };
    replay->prediction.dense_prefix = UINT64_MAX;
    replay->prediction.is_exact = true;
    return replay;
}

uint64_t replay_footprint(const struct replay *replay)
{
    return replay->has_router ? replay->router.counters.of[COUNTER_FOOTPRINT_BYTES] : 0;
}

uint64_t replay_lasting_footprint(const struct replay *replay)
{
    bool decays = replay->has_router && replay->options.decay != DECAY_NEVER;
    return excess(replay_footprint(replay), decays ? router_idle(&replay->router) : 0);
}

struct prediction replay_so_far(const struct replay *replay)
{
    struct prediction prediction = replay->prediction;
    const struct router *router = &replay->router;
    if (!replay->has_router)
        return prediction;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t *total = &prediction.counters.of[counter];
        uint64_t value = router->counters.of[counter];
        if (counter_only_rises(counter))
            *total += value;
        else if (counter == COUNTER_PEAK_LIVE_BYTES || counter == COUNTER_PEAK_FOOTPRINT_BYTES)
            *total = max_size(*total, value);
        else
            *total = value;
    }
    prediction.matched |= router->plan != NULL && router->plan_stage >= PLAN_MATCHED;
    return prediction;
}

/* After a gap in the recording, another router takes over. */
static void end_router(struct replay *replay)
{
    if (!replay->has_router)
        return;
    replay->prediction = replay_so_far(replay);
    router_destroy(&replay->router);
    replay->has_router = false;
    for (size_t slot = 0; slot < replay->buffers.count; slot++)
        replay->buffers.items[slot] = NULL;
}

static uint64_t choose(struct replay *replay, const uint64_t *change, uint64_t recorded)
{
    replay->prediction.is_exact &= change == NULL || *change == recorded;
    return change != NULL ? *change : recorded;
}

static void start(struct replay *replay, const struct record *record)
{
    const struct changes *changes = replay->changes;
    end_router(replay);
    replay->prediction.is_exact &=
        !replay->only_counted && changes->plan == NULL && !changes->drops_plan;
    replay->prediction.recorded_threshold = record->start.threshold;
    replay->has_recorded_plan = false;
    replay->options = (struct options){
        .threshold = choose(replay, changes->threshold, record->start.threshold),
        .reserve = choose(replay, changes->reserve, min_size(record->start.reserve, SIZE_CEILING)),
        .limit = choose(replay, changes->limit,
                        replay->only_counted ? TARN_NO_LIMIT : record->start.limit),
        .decay = choose(replay, changes->decay, record->start.decay),
    };
}

static void read_plan(struct replay *replay, const struct record *record)
{
    if (!replay->has_router && !replay->changes->drops_plan)
        replay->has_recorded_plan = record_plan(record, &replay->recorded_plan);
}

/* Made late, because the plan comes after the START. */
static struct router *router_of(struct replay *replay)
{
    if (!replay->has_router) {
        const struct plan *recorded = replay->has_recorded_plan ? &replay->recorded_plan : NULL;
        const struct plan *plan = replay->changes->plan != NULL ? replay->changes->plan : recorded;
        router_init(&replay->router, &replay->options, plan, &replay->backing);
        replay->router.workspace.mover = &MOVER;
        replay->has_router = true;
    }
    return &replay->router;
}

static void reclaim(struct replay *replay, uint64_t slot)
{
    struct buffer **buffer = ARRAY_AT(replay->buffers, slot);
    if (*buffer != NULL)
        router_reclaim(router_of(replay), *buffer);
    *buffer = NULL;
}

static void note_place(struct replay *replay, const struct buffer *buffer, bool zeroed)
{
    struct prediction *prediction = &replay->prediction;
    size_t offset = reusing_offset_of(&replay->router.workspace, buffer);
    if (buffer->spilled)
        return;
    prediction->high_water = max_size(prediction->high_water, offset + buffer->span);
    if (is_likely_sparse(buffer->size, zeroed))
        prediction->dense_prefix = min_size(prediction->dense_prefix, offset);
}

static void get(struct replay *replay, const struct record *record)
{
    struct router *router = router_of(replay);
    struct tarn_type type;
    recorded_types_describe(&replay->types, record->get.type, record->get.size,
                            record->get.alignment, &type);
    bool exact = replay->prediction.is_exact;
    bool zeroed = (record->get.flags & GET_ZEROED) != 0;
    bool in_place = (record->get.flags & GET_IN_PLACE) != 0;
    bool is_routed = type.size >= router->options.threshold;
    uint64_t from_slot = in_place ? record->get.slot : record->get.from - 1;
    struct buffer *from = record->get.from != 0 ? *ARRAY_AT(replay->buffers, from_slot) : NULL;
    replay->refuses_growth = exact && record->get.route == ROUTE_SPILL;
    replay->run_moved = (record->get.flags & GET_MOVED) != 0;

    struct grant grant = {0};
    if (is_routed && from != NULL && router_resize(router, from, &type, &grant)) {
        *ARRAY_AT(replay->buffers, from_slot) = NULL;
    } else {
        if (!is_routed || !router_get(router, &type, zeroed, from, &grant))
            grant.buffer = NULL;
        reclaim(replay, record->get.slot); /* what stayed in place in the run has moved here */
    }
    *ARRAY_AT(replay->buffers, record->get.slot) = grant.buffer;
    if (grant.buffer != NULL)
        note_place(replay, grant.buffer, zeroed);
    /* A recording by another release may have been routed by other rules. */
    if (exact && (grant.buffer == NULL || grant.route != record->get.route))
        replay->prediction.is_exact = false;
    if (!exact && router->plan_stage == PLAN_MATCHED) {
        uint64_t before = replay_footprint(replay);
        router_warm(router, SIZE_MAX);
        replay->prediction.warmed =
            max_size(replay->prediction.warmed, replay_footprint(replay) - before);
    }
}

/* Under other settings, what was live is simply asked for again, and not counted as traffic. */
static void restore_as_get(struct replay *replay, const struct record *live)
{
    struct counters *counters = &router_of(replay)->counters;
    struct counters before = *counters;
    struct record record = {.kind = RECORD_GET};
    record.get.slot = live->live.slot;
    record.get.size = live->live.size;
    record.get.type = live->live.type;
    record.get.alignment = live->live.alignment;
    get(replay, &record);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_only_rises(counter))
            counters->of[counter] = before.of[counter];
    }
}

static void restore(struct replay *replay, const struct record *record)
{
    bool is_live = record->kind == RECORD_LIVE;
    if (!replay->prediction.is_exact) {
        if (is_live)
            restore_as_get(replay, record);
        return;
    }
    struct tarn_type type;
    if (is_live)
        recorded_types_describe(&replay->types, record->live.type, record->live.size,
                                record->live.alignment, &type);
    else if (record->kind == RECORD_IDLE)
        recorded_types_describe(&replay->types, record->idle.type, record->idle.size,
                                record->idle.alignment, &type);
    struct buffer *buffer;
    replay->refuses_growth = false;
    replay->prediction.is_exact = snapshot_restore(router_of(replay), record, &type, &buffer);
    if (is_live)
        *ARRAY_AT(replay->buffers, record->live.slot) = buffer;
}

/* Stands in for the decay thread. Two ticks do for a pause of any length. */
static void tick_until(struct replay *replay, uint64_t time)
{
    struct router *router = router_of(replay);
    uint64_t decay = router->options.decay;
    if (decay == DECAY_NEVER || time < replay->next_tick)
        return;
    size_t left_idle = decay == 0
                           ? excess(router->workspace.capacity, SWEPT_AT_ONCE) / UNSWEPT_SHARE
                           : ROUTER_IDLE_WORTH_A_THREAD;
    if (router_idle(router) > left_idle || router->decay_pending) {
        if (decay != 0)
            router_release(router, RELEASE_DECAY, replay->next_tick);
        router_release(router, RELEASE_DECAY, time);
    }
    replay->next_tick = time + decay / ROUTER_TICKS_PER_DECAY;
}

uint64_t replay_wait(struct replay *replay, uint64_t time)
{
    uint64_t before = replay_footprint(replay);
    if (before == 0)
        return REPLAY_NEVER;
    tick_until(replay, time);
    if (replay_footprint(replay) == before)
        return REPLAY_NEVER;
    return replay->last_call + min_size(excess(time, replay->last_call), replay->options.decay);
}

static void release(struct replay *replay, const struct record *record)
{
    enum release_cause cause = (enum release_cause)record->release.cause;
    uint64_t argument = min_size(record->release.argument, SIZE_CEILING);
    /* What the kernel refused says nothing of a workspace that is laid out otherwise. */
    if (cause == RELEASE_TRIM && !replay->prediction.is_exact)
        argument = 0;
    if (replay->prediction.is_exact || cause != RELEASE_DECAY)
        router_release(router_of(replay), cause, argument);
}

void replay_feed(struct replay *replay, const struct event *event)
{
    const struct record *record = &event->record;
    replay->time = event->time;
    if (!replay->prediction.is_exact &&
        (record->kind == RECORD_GET || record->kind == RECORD_RECLAIM)) {
        tick_until(replay, event->time);
        replay->last_call = event->time;
    }
    switch (record->kind) {
    case RECORD_START:
        start(replay, record);
        break;
    case RECORD_PLAN:
        read_plan(replay, record);
        break;
    case RECORD_LIVE:
    case RECORD_IDLE:
    case RECORD_HELD:
    case RECORD_STATE:
        restore(replay, record);
        break;
    case RECORD_PLAN_CURSOR:
        if (router_of(replay)->plan == &replay->recorded_plan)
            snapshot_read_steps(record, &replay->recorded_plan, &replay->router.cursor);
        break;
    case RECORD_TYPE:
        recorded_types_add(&replay->types, event);
        break;
    case RECORD_GET:
        get(replay, record);
        break;
    case RECORD_RECLAIM:
        if (!record->reclaim.in_place)
            reclaim(replay, record->reclaim.slot);
        break;
    case RECORD_RELEASE:
        release(replay, record);
        break;
    case RECORD_WARM:
        router_warm(router_of(replay), record->warm.allowed);
        break;
    default:
        break;
    }
}

struct prediction replay_finish(struct replay *replay)
{
    end_router(replay);
    struct prediction prediction = replay->prediction;
    free(replay->buffers.items);
    free(replay->types.by_id.items);
    free(replay);
    return prediction;
}

struct prediction replay_all(struct event_source *source, const struct changes *changes)
{
    struct replay *replay = replay_create(&source->header, changes);
    for (const struct event *event; (event = source_next_routed(source)) != NULL;)
        replay_feed(replay, event);
    return replay_finish(replay);
}
