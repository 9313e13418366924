/* The public workspace: checks arguments, takes the lock, and picks the engine. */
#include <math.h>

#include "api/link.h"
#include "api/usage_recorder.h"
#include "base/sized.h"

static _Thread_local tarn_workspace *current;

static bool backing_is_valid(const tarn_backing *backing, bool reusing)
{
    if (backing->allocate == NULL || backing->deallocate == NULL)
        return false;
    size_t huge = backing->huge_page_size;
    return !reusing ||
           (backing->reserve != NULL && backing->unreserve != NULL && backing->extend != NULL &&
            backing->release != NULL && is_power_of_two(backing->page_size) &&
            (huge == 0 || (is_power_of_two(huge) && huge >= backing->page_size)));
}

static bool options_are_valid(const tarn_workspace_options *options)
{
    if ((unsigned)options->use > TARN_WORKSPACE_REUSING ||
        (unsigned)options->overflow > TARN_OVERFLOW_REFUSE ||
        (unsigned)options->learning > TARN_LEARN_ONCE || (unsigned)options->reset > TARN_RESET_RING)
        return false;
    bool reusing = options->use == TARN_WORKSPACE_REUSING;
    if (reusing && (options->external != NULL || options->reset == TARN_RESET_RING))
        return false;
    return is_power_of_two(options->alignment) && options->alignment < SIZE_CEILING &&
           options->capacity <= options->limit && options->capacity < SIZE_CEILING &&
           isfinite(options->headroom) && options->headroom >= 0 &&
           backing_is_valid(options->backing, reusing);
}

static tarn_status set_up(tarn_workspace *workspace, const tarn_workspace_options *given)
{
    tarn_workspace_options *options = &workspace->options;
    if (!copy_sized(options, sizeof *options, given,
                    SIZE_THROUGH(tarn_workspace_options, external)))
        return TARN_ERROR_INVALID;
    options->struct_size = sizeof *options;
    if (options->name != NULL)
        options->name =
            memcpy(workspace->name, options->name, strnlen(options->name, NAME_SIZE - 1));
    workspace->has_own_backing = options->backing != NULL;
    if (options->backing == NULL)
        workspace->backing = default_backing();
    else if (!copy_sized(&workspace->backing, sizeof workspace->backing, options->backing,
                         SIZE_THROUGH(tarn_backing, release)))
        return TARN_ERROR_INVALID;
    options->backing = &workspace->backing;
    if (options->alignment == 0)
        options->alignment = DEFAULT_ALIGNMENT;
    if (options->limit == 0)
        options->limit = TARN_NO_LIMIT;
    if (!options_are_valid(options))
        return TARN_ERROR_INVALID;
    if (!workspace_is_reusing(workspace))
        return scoped_init(&workspace->scoped, options);

    reusing_init(&workspace->reusing, options->backing, options->alignment, options->limit);
    workspace->reusing.refuses = options->overflow == TARN_OVERFLOW_REFUSE;
    tarn_status status = reusing_expand(&workspace->reusing, options->capacity);
    if (status != TARN_OK)
        reusing_destroy(&workspace->reusing);
    return status;
}

tarn_status workspace_create_unlinked(const tarn_workspace_options *options,
                                      tarn_workspace **workspace)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    tarn_workspace *made = meta_alloc(sizeof *made);
    if (made == NULL)
        return TARN_ERROR_NO_MEMORY;
    tarn_status status = set_up(made, options);
    if (status != TARN_OK) {
        meta_free(made, sizeof *made);
        return status;
    }
    pthread_mutex_init(&made->lock, NULL);
    *workspace = made;
    return TARN_OK;
}

tarn_status tarn_workspace_create(const tarn_workspace_options *options, tarn_workspace **workspace)
{
    tarn_status status = workspace_create_unlinked(options, workspace);
    if (status == TARN_OK)
        link_workspace(*workspace);
    return status;
}

tarn_status tarn_workspace_destroy(tarn_workspace *workspace)
{
    if (workspace == NULL)
        return TARN_OK;
    if (workspace->pools != 0 || workspace->tensors != 0)
        return TARN_ERROR_BUSY;
    unlink_workspace(workspace);
    if (current == workspace)
        current = NULL;
    if (workspace_is_reusing(workspace))
        reusing_destroy(&workspace->reusing);
    else
        scoped_destroy(&workspace->scoped);
    pthread_mutex_destroy(&workspace->lock);
    meta_free(workspace, sizeof *workspace);
    return TARN_OK;
}

uint64_t workspace_figure(const tarn_workspace *workspace, tarn_workspace_figure figure)
{
    const struct reusing *reusing = workspace_is_reusing(workspace) ? &workspace->reusing : NULL;
    const struct scoped *scoped = &workspace->scoped;
    size_t capacity = reusing ? reusing->capacity : scoped->capacity;
    size_t spilled = reusing ? reusing->spilled : scoped->spilled;
    switch (figure) {
    case TARN_WORKSPACE_CAPACITY:
        return capacity;
    case TARN_WORKSPACE_OFFSET:
        return reusing ? reusing->extents.top : scoped->offset;
    case TARN_WORKSPACE_SPILLED:
        return spilled;
    case TARN_WORKSPACE_ALLOCATED:
        return capacity + spilled;
    case TARN_WORKSPACE_DEMAND:
        return reusing ? 0 : scoped->demand;
    case TARN_WORKSPACE_GROWTHS:
        return reusing ? reusing->growths : scoped->growths;
    case TARN_WORKSPACE_SPILLS:
        return reusing ? reusing->spills : scoped->spills;
    case TARN_WORKSPACE_FOOTPRINT:
        return reusing ? reusing_footprint(reusing) : 0;
    case TARN_WORKSPACE_RELEASED:
        return reusing ? reusing->released : 0;
    }
    return 0;
}

uint64_t tarn_workspace_read(tarn_workspace *workspace, tarn_workspace_figure figure)
{
    if (workspace == NULL)
        return 0;
    pthread_mutex_lock(&workspace->lock);
    uint64_t value = workspace_figure(workspace, figure);
    pthread_mutex_unlock(&workspace->lock);
    return value;
}

tarn_status tarn_workspace_clone(tarn_workspace *workspace, tarn_workspace **clone)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    tarn_workspace_options options = workspace->options;
    options.external = NULL;
    options.backing = workspace->has_own_backing ? options.backing : NULL;
    options.capacity = min_size(max_size(tarn_workspace_read(workspace, TARN_WORKSPACE_CAPACITY),
                                         tarn_workspace_read(workspace, TARN_WORKSPACE_DEMAND)),
                                options.limit);
    return tarn_workspace_create(&options, clone);
}

inline tarn_status workspace_alloc_locked(tarn_workspace *workspace, size_t size, void **data)
{
    if (!workspace_is_reusing(workspace))
        return scoped_alloc(&workspace->scoped, size, data);
    struct grant grant;
    tarn_status status = reusing_alloc(&workspace->reusing, size, 0, 0, PAGES_DENSE, &grant);
    if (status == TARN_OK)
        *data = grant.buffer->data;
    return status;
}

tarn_status tarn_workspace_alloc(tarn_workspace *workspace, size_t size, void **data)
{
    if (data != NULL)
        *data = NULL;
    if (workspace == NULL || data == NULL)
        return TARN_ERROR_INVALID;
    if (workspace->recorder != NULL)
        return recorded_workspace_call(workspace, ACTION_ALLOCATE, size, data);
    pthread_mutex_lock(&workspace->lock);
    tarn_status status = workspace_alloc_locked(workspace, size, data);
    pthread_mutex_unlock(&workspace->lock);
    return status;
}

inline tarn_status workspace_free_locked(tarn_workspace *workspace, void *data)
{
    struct buffer *buffer = reusing_find(&workspace->reusing, data);
    if (buffer == NULL || buffer->entry != NULL)
        return TARN_ERROR_NOT_LENT;
    reusing_free(&workspace->reusing, buffer);
    return TARN_OK;
}

tarn_status tarn_workspace_free(tarn_workspace *workspace, void *data)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    if (!workspace_is_reusing(workspace))
        return TARN_OK;
    if (workspace->recorder != NULL)
        return recorded_workspace_call(workspace, ACTION_RECLAIM, 0, &(void *){data});
    pthread_mutex_lock(&workspace->lock);
    tarn_status status = workspace_free_locked(workspace, data);
    pthread_mutex_unlock(&workspace->lock);
    return status;
}

inline tarn_status workspace_enter_locked(tarn_workspace *workspace)
{
    tarn_status status = scoped_enter(&workspace->scoped);
    if (workspace->planned.deferred_capacity != 0) {
        scoped_expand(&workspace->scoped, workspace->planned.deferred_capacity);
        workspace->planned.deferred_capacity = 0;
    }
    return status;
}

tarn_status tarn_workspace_enter(tarn_workspace *workspace)
{
    if (workspace == NULL || workspace_is_reusing(workspace))
        return TARN_ERROR_INVALID;
    if (workspace->recorder != NULL)
        return recorded_workspace_call(workspace, ACTION_ENTER, 0, NULL);
    pthread_mutex_lock(&workspace->lock);
    tarn_status status = workspace_enter_locked(workspace);
    pthread_mutex_unlock(&workspace->lock);
    return status;
}

tarn_status tarn_workspace_leave(tarn_workspace *workspace)
{
    if (workspace == NULL || workspace_is_reusing(workspace))
        return TARN_ERROR_INVALID;
    pthread_mutex_lock(&workspace->lock);
    scoped_leave(&workspace->scoped);
    if (workspace->recorder != NULL)
        workspace->recorder->demand = 0;
    pthread_mutex_unlock(&workspace->lock);
    return TARN_OK;
}

tarn_status workspace_expand_engine(tarn_workspace *workspace, size_t capacity)
{
    return workspace_is_reusing(workspace) ? reusing_expand(&workspace->reusing, capacity)
                                           : scoped_expand(&workspace->scoped, capacity);
}

/* A plan must not make this fail. With its bigger block, a relative size may pass the limit, and
 * what would have spilled may keep the block busy; then the next enter expands it. */
static tarn_status expand_planned(tarn_workspace *workspace, size_t capacity, size_t unplanned)
{
    struct planned *planned = &workspace->planned;
    size_t limit = workspace->options.limit;
    if (unplanned > limit)
        return workspace_expand_engine(workspace, capacity);
    capacity = min_size(capacity, limit);
    tarn_status status = workspace_expand_engine(workspace, capacity);
    if (status == TARN_ERROR_BUSY && workspace->scoped.offset > planned->unplanned_capacity) {
        planned->deferred_capacity = max_size(planned->deferred_capacity, capacity);
        status = TARN_OK;
    }
    if (status == TARN_OK && planned->deferred_capacity == 0)
        planned->unplanned_capacity = max_size(planned->unplanned_capacity, unplanned);
    return status;
}

static tarn_status expand(tarn_workspace *workspace, size_t size, bool relative)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    if (size >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;
    pthread_mutex_lock(&workspace->lock);
    const struct planned *planned = &workspace->planned;
    size_t capacity = size + (relative ? workspace_figure(workspace, TARN_WORKSPACE_CAPACITY) : 0);
    size_t unplanned = size + (relative ? planned->unplanned_capacity : 0);
    tarn_status status = planned->bytes != 0 ? expand_planned(workspace, capacity, unplanned)
                                             : workspace_expand_engine(workspace, capacity);
    pthread_mutex_unlock(&workspace->lock);
    if (status == TARN_OK && workspace->recorder != NULL)
        recorded_workspace_call(workspace, ACTION_RESERVE, 0, NULL);
    return status;
}

tarn_status tarn_workspace_expand_to(tarn_workspace *workspace, size_t capacity)
{
    return expand(workspace, capacity, false);
}

tarn_status tarn_workspace_expand_by(tarn_workspace *workspace, size_t size)
{
    return expand(workspace, size, true);
}

size_t tarn_workspace_release(tarn_workspace *workspace)
{
    if (workspace == NULL || !workspace_is_reusing(workspace))
        return 0;
    struct sweep sweep = {.any_age = true};
    pthread_mutex_lock(&workspace->lock);
    reusing_sweep(&workspace->reusing, &sweep);
    pthread_mutex_unlock(&workspace->lock);
    return sweep.released;
}

tarn_workspace *tarn_workspace_attach(tarn_workspace *workspace)
{
    tarn_workspace *previous = current;
    current = workspace;
    return previous;
}

tarn_workspace *tarn_workspace_current(void)
{
    return current;
}

void tarn_workspace_detach(void)
{
    current = NULL;
}
