#include "api/usage_recorder.h"

/* Of one type. They are kept only while either is above 0, since shapes may never repeat. */
struct type_counts {
    size_t lent;
    size_t reserved; /* by the program */
    struct type_key key;
    UT_hash_handle hh;
};

struct usage_recorder *usage_recorder_create(const struct link_object *object,
                                             link_recorder *record)
{
    struct usage_recorder *recorder = meta_alloc(sizeof *recorder);
    if (recorder != NULL)
        *recorder = (struct usage_recorder){.object = *object, .record = record};
    return recorder;
}

static void forget_if_unused(struct usage_recorder *recorder, struct type_counts *counts)
{
    if (counts->lent != 0 || counts->reserved != 0)
        return;
    HASH_DEL(recorder->counts, counts);
    meta_free(counts, sizeof *counts);
}

void usage_recorder_end_reserves(struct usage_recorder *recorder)
{
    struct type_counts *counts;
    struct type_counts *next;
    HASH_ITER (hh, recorder->counts, counts, next) {
        counts->reserved = 0;
        forget_if_unused(recorder, counts);
    }
}

void usage_recorder_destroy(struct usage_recorder *recorder)
{
    if (recorder == NULL)
        return;
    usage_recorder_end_reserves(recorder); /* nothing is lent */
    meta_free(recorder, sizeof *recorder);
}

/* ---- Workspaces ---- */

static struct link_use totals_of(const tarn_workspace *workspace)
{
    return (struct link_use){
        .growths = workspace_figure(workspace, TARN_WORKSPACE_GROWTHS),
        .spills = workspace_figure(workspace, TARN_WORKSPACE_SPILLS),
        .spilled = workspace_figure(workspace, TARN_WORKSPACE_SPILLED),
    };
}

/* The capacity with which nothing would have grown or spilled, apart from a plan's own buffers. */
static size_t demand_of(const tarn_workspace *workspace)
{
    const struct reusing *reusing = &workspace->reusing;
    if (workspace_is_reusing(workspace))
        return excess(reusing->extents.top + reusing->spill_footprint, workspace->planned.pinned);
    return workspace->options.reset == TARN_RESET_RING
               ? workspace->scoped.offset + workspace->scoped.spilled
               : workspace->recorder->demand;
}

/* What the workspace has done since it had the totals `before`. */
static struct link_use workspace_use(const tarn_workspace *workspace, enum object_action action,
                                     size_t size, const struct link_use *before)
{
    struct link_use now = totals_of(workspace);
    return (struct link_use){
        .action = action,
        .size = size,
        .demand = demand_of(workspace),
        .capacity = workspace_figure(workspace, TARN_WORKSPACE_CAPACITY),
        .growths = now.growths - before->growths,
        .spills = excess(now.spills, before->spills),
        .spilled = excess(now.spilled, before->spilled),
    };
}

tarn_status recorded_workspace_call(tarn_workspace *workspace, enum object_action action,
                                    size_t size, void **data)
{
    const tarn_workspace_options *options = &workspace->options;
    struct usage_recorder *recorder = workspace->recorder;
    tarn_status status = TARN_OK;
    size_t learnt = 0;
    pthread_mutex_lock(&workspace->lock);
    struct link_use before = totals_of(workspace);
    if (action == ACTION_ALLOCATE) {
        status = workspace_alloc_locked(workspace, size, data);
        if (status != TARN_OK) {
            action = ACTION_REFUSE;
            size = 0; /* it may be any number */
        } else if (!workspace_is_reusing(workspace)) {
            recorder->demand = align_up(recorder->demand, options->alignment) + size;
        }
    } else if (action == ACTION_RECLAIM) {
        status = workspace_free_locked(workspace, *data);
    } else if (action == ACTION_ENTER) {
        /* The block grows to the whole cycle's demand, whatever was rewound within it. */
        learnt = options->learning != TARN_LEARN_NEVER ? workspace->scoped.demand : 0;
        status = workspace_enter_locked(workspace);
        recorder->demand = 0;
    }
    struct link_use use = workspace_use(workspace, action, size, &before);
    use.demand = max_size(use.demand, learnt);
    pthread_mutex_unlock(&workspace->lock);
    if (status != TARN_ERROR_NOT_LENT)
        recorder->record(&recorder->object, &use);
    return status;
}

/* ---- Pools ---- */

struct pool_call {
    struct link_use before; /* the totals of the pool's workspace */
    struct link_use use;
    char type[FULL_TYPE_MAX_SIZE];
};

static void begin_call(tarn_pool *pool, struct pool_call *call)
{
    pthread_mutex_lock(&pool->workspace->lock);
    call->before = totals_of(pool->workspace);
}

/* Returns NULL if there is no memory, which costs the recording a level and the program nothing. */
static struct type_counts *counts_of(struct usage_recorder *recorder, const tarn_type *type)
{
    struct type_key key;
    type_key(type, &key);
    struct type_counts *counts;
    HASH_FIND(hh, recorder->counts, key.words, (unsigned)key.size, counts);
    if (counts != NULL || (counts = meta_alloc(sizeof *counts)) == NULL)
        return counts;
    counts->key = key;
    HASH_ADD(hh, recorder->counts, key.words, (unsigned)key.size, counts);
    if (HASH_ADDED(counts))
        return counts;
    meta_free(counts, sizeof *counts);
    return NULL;
}

/* `reserved` is what the call added to the program's reserve. */
static void count_call(struct usage_recorder *recorder, struct pool_call *call,
                       enum object_action action, const tarn_type *type, size_t reserved)
{
    bool lends = action == ACTION_HIT || action == ACTION_INLINE;
    bool reclaims = action == ACTION_RECLAIM;
    recorder->demand = recorder->demand + (lends ? type->size : 0) - (reclaims ? type->size : 0);
    struct text text = TEXT_OVER(call->type);
    full_type_format(type, &text);
    call->use = (struct link_use){
        .action = action,
        .size = action != ACTION_REFUSE || type->size < 1024 * GIB ? type->size : 0,
        .demand = recorder->demand,
        .type = call->type,
    };
    struct type_counts *counts = counts_of(recorder, type);
    if (counts == NULL)
        return;
    call->use.lent = counts->lent = excess(counts->lent + lends, reclaims);
    call->use.reserved = counts->reserved += reserved;
    forget_if_unused(recorder, counts);
}

/* `placed` is the bytes that the call took from the pool's workspace. */
/* It is on the recorded stack, and reports pass over it by this prefix. */
static void recorded_pool_end_call(tarn_pool *pool, const struct pool_call *call, size_t placed)
{
    tarn_workspace *workspace = pool->workspace;
    const struct usage_recorder *below = placed != 0 ? workspace->recorder : NULL;
    struct link_use placing = workspace_use(workspace, ACTION_ALLOCATE, placed, &call->before);
    pthread_mutex_unlock(&workspace->lock);
    if (below != NULL)
        below->record(&below->object, &placing);
    pool->recorder->record(&pool->recorder->object, &call->use);
}

void recorded_pool_note(tarn_pool *pool, enum object_action action)
{
    pool->recorder->record(&pool->recorder->object, &(struct link_use){.action = action});
}

tarn_status recorded_pool_reserve(tarn_pool *pool, const tarn_type *type, size_t count)
{
    struct pool_call call;
    begin_call(pool, &call);
    tarn_status status = pool_reserve(&pool->pool, type, count, PAGES_DENSE);
    if (status != TARN_OK || count == 0) {
        pthread_mutex_unlock(&pool->workspace->lock);
        return status;
    }
    count_call(pool->recorder, &call, ACTION_RESERVE, type, count);
    recorded_pool_end_call(pool, &call, count * type->size);
    return TARN_OK;
}

tarn_status recorded_pool_get(tarn_pool *pool, const tarn_type *type, void **data)
{
    struct pool_call call;
    struct grant grant;
    enum object_action action = ACTION_REFUSE;
    begin_call(pool, &call);
    tarn_status status = pool_get(&pool->pool, type, 0, PAGES_DENSE, &grant);
    if (status == TARN_OK) {
        *data = grant.buffer->data;
        action = grant.route == ROUTE_POOL_HIT ? ACTION_HIT : ACTION_INLINE;
    }
    count_call(pool->recorder, &call, action, type, 0);
    recorded_pool_end_call(pool, &call, action == ACTION_INLINE ? call.use.size : 0);
    return status;
}

tarn_status recorded_pool_reclaim(tarn_pool *pool, void *data)
{
    struct pool_call call;
    begin_call(pool, &call);
    struct buffer *buffer = pool_find(&pool->pool, data);
    if (buffer == NULL) {
        pthread_mutex_unlock(&pool->workspace->lock);
        return TARN_ERROR_NOT_LENT;
    }
    count_call(pool->recorder, &call, ACTION_RECLAIM, &buffer->entry->type, 0);
    pool_reclaim(&pool->pool, buffer);
    recorded_pool_end_call(pool, &call, 0);
    return TARN_OK;
}
