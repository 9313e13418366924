/* The public pool: checks arguments and takes its workspace's lock. */
#include "api/link.h"
#include "api/usage_recorder.h"
#include "base/sized.h"

static void lock(tarn_pool *pool)
{
    pthread_mutex_lock(&pool->workspace->lock);
}

static void unlock(tarn_pool *pool)
{
    pthread_mutex_unlock(&pool->workspace->lock);
}

static bool can_lend(const tarn_type *type)
{
    return type != NULL && (type->alignment == 0 || is_power_of_two(type->alignment));
}

/* A pool on the heap draws on a workspace of its own with no block, where everything spills. */
static tarn_status create_heap_workspace(tarn_workspace **workspace)
{
    tarn_workspace_options options = TARN_WORKSPACE_OPTIONS_INIT;
    options.use = TARN_WORKSPACE_REUSING;
    tarn_status status = workspace_create_unlinked(&options, workspace);
    if (status == TARN_OK)
        (*workspace)->reusing.limit = 0;
    return status;
}

tarn_status tarn_pool_create(const tarn_pool_options *options, tarn_pool **pool)
{
    tarn_pool_options chosen = TARN_POOL_OPTIONS_INIT;
    if (pool == NULL ||
        !copy_sized(&chosen, sizeof chosen, options, SIZE_THROUGH(tarn_pool_options, workspace)))
        return TARN_ERROR_INVALID;
    bool shares = chosen.workspace != NULL;
    if (shares && chosen.workspace->options.use != TARN_WORKSPACE_REUSING)
        return TARN_ERROR_INVALID;

    tarn_pool *made = meta_alloc(sizeof *made);
    if (made == NULL || (!shares && create_heap_workspace(&chosen.workspace) != TARN_OK)) {
        meta_free(made, sizeof *made);
        return TARN_ERROR_NO_MEMORY;
    }
    made->workspace = chosen.workspace;
    lock(made);
    made->workspace->pools++;
    pool_init(&made->pool, &made->workspace->reusing, shares, chosen.fixed);
    unlock(made);
    link_pool(made, chosen.name);
    *pool = made;
    return TARN_OK;
}

tarn_status tarn_pool_destroy(tarn_pool *pool)
{
    if (pool == NULL)
        return TARN_OK;
    lock(pool);
    bool busy = pool_lent(&pool->pool) != 0;
    if (!busy) {
        pool_destroy(&pool->pool);
        pool->workspace->pools--;
        pool->workspace->planned.pinned -= pool->planned_bytes;
    }
    unlock(pool);
    if (busy)
        return TARN_ERROR_BUSY;
    unlink_pool(pool);
    if (!pool->pool.shares)
        tarn_workspace_destroy(pool->workspace);
    meta_free(pool, sizeof *pool);
    return TARN_OK;
}

tarn_status tarn_pool_reserve(tarn_pool *pool, const tarn_type *type, size_t count)
{
    if (pool == NULL || !can_lend(type))
        return TARN_ERROR_INVALID;
    if (pool->recorder != NULL)
        return recorded_pool_reserve(pool, type, count);
    lock(pool);
    tarn_status status = pool_reserve(&pool->pool, type, count, PAGES_DENSE);
    unlock(pool);
    return status;
}

tarn_status tarn_pool_get(tarn_pool *pool, const tarn_type *type, void **data)
{
    if (data != NULL)
        *data = NULL;
    if (pool == NULL || !can_lend(type) || data == NULL)
        return TARN_ERROR_INVALID;
    if (pool->recorder != NULL)
        return recorded_pool_get(pool, type, data);
    struct grant grant;
    lock(pool);
    tarn_status status = pool_get(&pool->pool, type, 0, PAGES_DENSE, &grant);
    if (status == TARN_OK)
        *data = grant.buffer->data;
    unlock(pool);
    return status;
}

tarn_status tarn_pool_reclaim(tarn_pool *pool, void *data)
{
    if (pool == NULL)
        return TARN_ERROR_INVALID;
    if (pool->recorder != NULL)
        return recorded_pool_reclaim(pool, data);
    lock(pool);
    struct buffer *buffer = pool_find(&pool->pool, data);
    if (buffer != NULL)
        pool_reclaim(&pool->pool, buffer);
    unlock(pool);
    return buffer != NULL ? TARN_OK : TARN_ERROR_NOT_LENT;
}

const tarn_type *tarn_pool_type_of(tarn_pool *pool, const void *data)
{
    if (pool == NULL)
        return NULL;
    lock(pool);
    const struct buffer *buffer = pool_find(&pool->pool, data);
    const tarn_type *type = buffer != NULL ? &buffer->entry->type : NULL;
    unlock(pool);
    return type;
}

void tarn_pool_clear(tarn_pool *pool)
{
    if (pool == NULL)
        return;
    lock(pool);
    pool_clear(&pool->pool);
    if (pool->recorder != NULL)
        usage_recorder_end_reserves(pool->recorder);
    unlock(pool);
}

uint64_t tarn_pool_read(tarn_pool *pool, tarn_pool_figure figure)
{
    if (pool == NULL || (unsigned)figure > TARN_POOL_LENT)
        return 0;
    lock(pool);
    uint64_t value = figure == TARN_POOL_LENT ? pool_lent(&pool->pool) : pool->pool.figures[figure];
    unlock(pool);
    return value;
}
