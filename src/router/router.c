#include "router/router.h"

#include "base/check.h"
#include "router/staleness.h"

/* A buffer creeps if it is larger than the last idle one by at most this fraction. */
#define CREEP_SHARE 16

void router_init(struct router *router, const struct options *options, const struct plan *plan,
                 const tarn_backing *backing)
{
    *router = (struct router){.options = *options, .plan = plan};
    if (plan != NULL && plan->limit != 0 && options->limit == TARN_NO_LIMIT)
        router->options.limit = plan->limit;
    /* Whole pages, so that what one owner does to its pages cannot reach a neighbour's. */
    reusing_init(&router->workspace, backing, backing->page_size, router->options.limit);
    pool_init(&router->pool, &router->workspace, true, false);
}

void router_destroy(struct router *router)
{
    pool_destroy(&router->pool);
    reusing_destroy(&router->workspace);
}

static size_t planned_reserve(const struct router *router)
{
    bool from_plan = router->options.reserve == 0 && router->plan != NULL;
    return min_size(from_plan ? router->plan->reserve : router->options.reserve,
                    router->workspace.limit);
}

/* The reserve in force: a plan's counts only once the process has matched it. */
static size_t kept_reserve(const struct router *router)
{
    return router->plan_stage >= PLAN_MATCHED ? planned_reserve(router) : router->options.reserve;
}

static bool has_pool_reserves(const struct router *router)
{
    return router->plan != NULL && router->plan->pool_count != 0;
}

static void lay_out_pools(struct router *router)
{
    const struct plan *plan = router->plan;
    /* A stand-in keeps them off the steps' places. */
    struct grant steps = {0};
    if (plan->height != 0 &&
        reusing_alloc(&router->workspace, plan->height, 0, 0, PAGES_LATER, &steps) != TARN_OK)
        return;
    for (const struct plan_pool *line = plan->pools; line < plan->pools + plan->pool_count;
         line++) {
        if (line->type.size >= router->options.threshold)
            pool_reserve(&router->pool, &line->type, line->count, PAGES_LATER);
    }
    if (steps.buffer != NULL)
        reusing_free(&router->workspace, steps.buffer);
}

/* Gives the reserves their addresses, which costs no memory. A plan is advice: what fails here is
 * simply left out. */
static void lay_out_reserves(struct router *router)
{
    router->plan_stage = router->plan != NULL ? PLAN_WAITING : PLAN_SETTLED;
    reusing_expand(&router->workspace, planned_reserve(router));
    router->workspace.refuses = true;
    if (has_pool_reserves(router))
        lay_out_pools(router);
    router->workspace.refuses = false;
}

static void match_plan(struct router *router, size_t size)
{
    const struct plan *plan = router->plan;
    for (size_t index = 0; index < plan->match_count; index++) {
        if (plan->matches[index] == size || plan->matches[index] < router->options.threshold)
            router->plan_seen |= UINT64_C(1) << index;
    }
    if (router->plan_seen == (UINT64_C(1) << plan->match_count) - 1)
        router->plan_stage = PLAN_MATCHED;
}

static void hold_against_plan(struct router *router, const struct grant *grant)
{
    if (router->plan_stage == PLAN_WAITING)
        match_plan(router, grant->buffer->size);
    if ((grant->flags & GET_PLANNED) != 0)
        counters_add_planned(&router->counters, grant->buffer->size);
    router->counters.of[COUNTER_STALE_PLANS] =
        staleness_of(router->plan, router->plan_stage >= PLAN_MATCHED, &router->counters) !=
        STALE_NOT;
}

static void count_footprint(struct router *router)
{
    counters_set_level(&router->counters, COUNTER_FOOTPRINT_BYTES,
                       reusing_footprint(&router->workspace));
}

static size_t span_in_block(const struct buffer *buffer)
{
    return buffer->spilled ? 0 : buffer->span;
}

static void count_get(struct router *router, struct grant *grant)
{
    if (router->moved != router->workspace.moved)
        grant->flags |= GET_MOVED;
    router->moved = router->workspace.moved;
    router->lent += span_in_block(grant->buffer);
    counters_add_get(&router->counters, grant->route, grant->buffer->size);
    count_footprint(router);
    if (router->plan != NULL)
        hold_against_plan(router, grant);
}

static enum page_use page_use_of(size_t size, bool zeroed)
{
    return zeroed || size >= ROUTER_SPARSE_SIZE ? PAGES_SPARSE : PAGES_DENSE;
}

/* Returns false if the plan has no place for the buffer, or that is taken. */
static bool get_planned(struct router *router, const struct tarn_type *type, enum page_use use,
                        struct grant *grant)
{
    const struct plan *plan = router->plan;
    const struct plan_step *step = plan_cursor_advance(&router->cursor, plan, type->size);
    bool has_offset = step != NULL && step->offset != PLAN_APART;
    if (has_offset && pool_get_at(&router->pool, type, step->offset, false, use, grant)) {
        grant->flags = GET_PLANNED;
        return true;
    }
    /* Where there are pool reserves, those may be meant for it. */
    if (has_pool_reserves(router) || !plan_cursor_keeps_apart(&router->cursor, plan, type->size) ||
        !pool_get_at(&router->pool, type, align_up(plan->height, router->workspace.granule), true,
                     use, grant))
        return false;
    grant->flags = step != NULL && !has_offset ? GET_PLANNED : 0;
    return true;
}

/* A key/value cache is copied into a slightly larger buffer on every step. Returns the last one,
 * whose place is still warm, or NULL if this size does not follow on from it. */
static const struct buffer *outgrown_by(const struct router *router, size_t size)
{
    const struct buffer *last = pool_latest_idle(&router->pool);
    bool creeps =
        last != NULL && last->size < size && size - last->size <= last->size / CREEP_SHARE;
    return creeps && !has_pool_reserves(router) ? last : NULL;
}

static inline bool get_unplanned(struct router *router, const struct tarn_type *type, size_t slack,
                                 enum page_use use, struct grant *grant)
{
    /* Knowing types must not scatter buffers that would share a place if only sizes were known. */
    if (pool_get_alike(&router->pool, type, use, grant))
        return true;
    const struct buffer *last = slack == 0 ? outgrown_by(router, type->size) : NULL;
    if (last != NULL) {
        size_t offset = reusing_offset_of(&router->workspace, last);
        if (offset + type->size <= router->workspace.capacity &&
            pool_get_at(&router->pool, type, offset, false, use, grant))
            return true;
        slack = type->size / CREEP_SHARE; /* room for its successors */
    }
    return pool_get(&router->pool, type, slack, use, grant) == TARN_OK ||
           (slack != 0 && pool_get(&router->pool, type, 0, use, grant) == TARN_OK);
}

/* A get that fails is not recorded, so for replay's sake it takes no step. */
static bool get_as_step(struct router *router, const struct tarn_type *type, enum page_use use,
                        struct grant *grant)
{
    struct plan_cursor before = router->cursor;
    if (get_planned(router, type, use, grant) || get_unplanned(router, type, 0, use, grant))
        return true;
    router->cursor = before;
    return false;
}

bool router_get(struct router *router, const struct tarn_type *type, bool zeroed,
                const struct buffer *moving, struct grant *grant)
{
    if (router->plan_stage == PLAN_UNUSED)
        lay_out_reserves(router);
    /* Room for a quarter more keeps growth in small steps linear. */
    bool grows = moving != NULL && type->size > moving->size;
    size_t slack = grows ? excess(moving->size + moving->size / 4, type->size) : 0;
    enum page_use use = page_use_of(type->size, zeroed);
    bool is_granted = router->plan != NULL && moving == NULL
                          ? get_as_step(router, type, use, grant)
                          : get_unplanned(router, type, slack, use, grant);
    if (is_granted)
        count_get(router, grant);
    return is_granted;
}

bool router_resize(struct router *router, struct buffer *buffer, const struct tarn_type *type,
                   struct grant *grant)
{
    size_t old_size = buffer->size;
    size_t old_span = span_in_block(buffer);
    if (!pool_resize(&router->pool, buffer, type, page_use_of(type->size, false), grant))
        return false;
    router->lent -= old_span;
    counters_add_reclaim(&router->counters, old_size);
    count_get(router, grant);
    return true;
}

void router_reclaim(struct router *router, struct buffer *buffer)
{
    router->lent -= span_in_block(buffer);
    counters_add_reclaim(&router->counters, buffer->size);
    if (buffer->reserved && router->plan_stage == PLAN_WAITING) {
        /* Until the plan matches, its pages decay like any others. */
        struct extent place = {reusing_offset_of(&router->workspace, buffer), buffer->span};
        residency_touch(&router->workspace.pages, place);
    }
    pool_reclaim(&router->pool, buffer);
    count_footprint(router);
}

/* After the idle pages, gives up as much of the reserves as it takes to release `wanted` bytes. */
static void give_up_reserves(struct router *router, size_t wanted, struct sweep *sweep)
{
    struct reusing *workspace = &router->workspace;
    size_t chunk = workspace->pages.chunk_pages * workspace->backing.page_size;
    sweep->floor = excess(workspace->pages.held, wanted - sweep->released + chunk);
    reusing_sweep(workspace, sweep);
    if (sweep->released < wanted && router->pool.figures[TARN_POOL_IDLE] != 0) {
        pool_clear(&router->pool);
        reusing_sweep(workspace, sweep);
    }
}

size_t router_release(struct router *router, enum release_cause cause, uint64_t argument)
{
    uint64_t decay = router->options.decay;
    struct sweep sweep = {.any_age = cause != RELEASE_DECAY, .floor = kept_reserve(router)};
    sweep.in_reserves = router->plan_stage == PLAN_WAITING;
    if (cause == RELEASE_DECAY) {
        reusing_tick(&router->workspace, argument);
        sweep.idle_by = excess(argument + 1, decay);
    }
    reusing_sweep(&router->workspace, &sweep);
    if (cause == RELEASE_PRESSURE && sweep.released < argument)
        give_up_reserves(router, min_size(argument, SIZE_CEILING), &sweep);
    if (cause == RELEASE_TRIM && argument != 0)
        router->workspace.capacity = min_size(router->workspace.capacity, argument - 1);

    router->decay_pending = sweep.waiting && decay != DECAY_NEVER;
    router->counters.of[COUNTER_RELEASED_BYTES] += sweep.released;
    count_footprint(router);
    return sweep.released;
}

size_t router_warm(struct router *router, size_t allowed)
{
    if (router->plan_stage != PLAN_MATCHED)
        return 0;
    router->plan_stage = PLAN_SETTLED;
    struct reusing *workspace = &router->workspace;
    /* Pages are held in whole units, and the last one must be allowed too. */
    allowed = align_down(allowed,
                         max_size(workspace->backing.page_size, workspace->backing.huge_page_size));
    size_t size = min_size(min_size(planned_reserve(router), router->plan->touch),
                           min_size(workspace->capacity, allowed));
    if (size != 0)
        residency_hold(&workspace->pages, (struct extent){0, size}, true);
    count_footprint(router);
    return size;
}

size_t router_idle(const struct router *router)
{
    return excess(router->workspace.pages.held, max_size(router->lent, kept_reserve(router)));
}

void router_retire(struct router *router)
{
    router->options.reserve = 0;
    router->plan = NULL;
    router->plan_stage = PLAN_SETTLED;
    pool_clear(&router->pool);
    router_release(router, RELEASE_FORK, 0);
}

const char *router_check(const struct router *router)
{
    CHECK_PART(reusing_check(&router->workspace));
    CHECK_PART(pool_check(&router->pool));
    size_t live = 0;
    size_t lent = 0;
    for (const struct buffer *buffer = router->workspace.buffers; buffer != NULL;
         buffer = buffer->hh.next) {
        live += buffer->idle ? 0 : buffer->size;
        lent += buffer->idle ? 0 : span_in_block(buffer);
    }
    CHECK(lent == router->lent);
    CHECK(live == router->counters.of[COUNTER_LIVE_BYTES]);
    CHECK(reusing_footprint(&router->workspace) == router->counters.of[COUNTER_FOOTPRINT_BYTES]);
    return NULL;
}
