#include "api/link.h"

#include <sys/resource.h>
#include <unistd.h>

#include "api/usage_recorder.h"

/* Null without the interposer. */
#pragma weak tarn_link_1

/* What the plan has added to the objects that exist. */
static atomic_size_t planned_bytes;

static bool is_unlimited(int resource)
{
    struct rlimit limit;
    return getrlimit((unsigned)resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/* A reserve must not take what a later call needs. Under a limit on addresses, any byte might. */
static bool charge(size_t bytes)
{
    size_t room = (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)sysconf(_SC_PAGESIZE);
    if (bytes > room || !is_unlimited(RLIMIT_AS) || !is_unlimited(RLIMIT_DATA))
        return false;
    if (atomic_fetch_add(&planned_bytes, bytes) + bytes <= room)
        return true;
    planned_bytes -= bytes;
    return false;
}

static void take_buffers(void *context, const char *text, uint64_t count)
{
    tarn_pool *pool = context;
    tarn_workspace *workspace = pool->workspace;
    struct tarn_type type;
    size_t bytes;
    if (!full_type_parse(slice_of(text), &type))
        return;
    size_t padding = max_size(type.alignment, workspace->options.alignment) + sizeof(struct buffer);
    if (__builtin_mul_overflow(type.size + padding, count, &bytes) || !charge(bytes))
        return;

    pthread_mutex_lock(&workspace->lock);
    /* The buffers come on top of the workspace's own reserve. */
    struct planned *below = &workspace->planned;
    if (pool->pool.shares)
        reusing_expand(&workspace->reusing, below->capacity + below->pinned + bytes);
    if (pool_reserve(&pool->pool, &type, count, PAGES_DENSE) == TARN_OK) {
        pool->planned_bytes += bytes;
        below->pinned += bytes;
    } else {
        planned_bytes -= bytes;
    }
    pthread_mutex_unlock(&workspace->lock);
}

/* Nobody else has the workspace yet. */
static void take_capacity(void *context, const char *type, uint64_t size)
{
    (void)type;
    tarn_workspace *workspace = context;
    size_t capacity = min_size(size, workspace->options.limit);
    size_t bytes = excess(capacity, workspace->planned.capacity);
    if (bytes == 0 || !charge(bytes))
        return;
    if (workspace_expand_engine(workspace, capacity) == TARN_OK) {
        workspace->planned.capacity = capacity;
        workspace->planned.bytes += bytes;
    } else {
        planned_bytes -= bytes;
    }
}

static struct usage_recorder *link_object(struct link_object object, const char *name,
                                          link_taker *take, void *context)
{
    link_recorder *record = tarn_link_1 != NULL ? tarn_link_1(&object, name, take, context) : NULL;
    return record != NULL ? usage_recorder_create(&object, record) : NULL;
}

void link_pool(tarn_pool *pool, const char *name)
{
    /* Reserves stay in a workspace for good, and would crowd out others within its limit. */
    const tarn_workspace *workspace = pool->workspace;
    bool shares = pool->pool.shares;
    bool has_room = workspace->planned.is_allowed && workspace->options.limit == TARN_NO_LIMIT;
    bool takes = !pool->pool.fixed && (!shares || has_room);
    struct link_object object = {
        .kind = OBJECT_POOL,
        .flags = (takes ? OBJECT_TAKES_RESERVES : 0U) | (shares ? OBJECT_SHARES : 0U),
    };
    pool->recorder = link_object(object, name, take_buffers, pool);
    if (pool->recorder != NULL)
        recorded_pool_note(pool, ACTION_CREATE);
}

void link_workspace(tarn_workspace *workspace)
{
    /* The program counts on the size of a ring, of its own memory, and of a block that refuses. Its
     * backing may be a device with little to spare. */
    const tarn_workspace_options *options = &workspace->options;
    workspace->planned = (struct planned){
        .is_allowed = !workspace->has_own_backing && options->external == NULL &&
                      options->overflow == TARN_OVERFLOW_SPILL && options->reset != TARN_RESET_RING,
        .capacity = options->capacity,
        .unplanned_capacity = options->capacity,
    };
    struct link_object object = {
        .kind = workspace_is_reusing(workspace) ? OBJECT_REUSING : OBJECT_SCOPED,
        .flags = workspace->planned.is_allowed ? OBJECT_TAKES_RESERVES : 0,
    };
    workspace->recorder = link_object(object, options->name, take_capacity, workspace);
    if (workspace->recorder != NULL)
        recorded_workspace_call(workspace, ACTION_CREATE, 0, NULL);
}

void unlink_pool(tarn_pool *pool)
{
    planned_bytes -= pool->planned_bytes;
    if (pool->recorder != NULL)
        recorded_pool_note(pool, ACTION_DESTROY);
    usage_recorder_destroy(pool->recorder);
}

void unlink_workspace(tarn_workspace *workspace)
{
    planned_bytes -= workspace->planned.bytes;
    if (workspace->recorder != NULL)
        recorded_workspace_call(workspace, ACTION_DESTROY, 0, NULL);
    usage_recorder_destroy(workspace->recorder);
}
