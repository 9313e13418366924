/* The public workspace: checks arguments, takes the lock, and picks the engine. */
#include <math.h>

#include "api/handles.h"

static _Thread_local tarn_workspace *current;

static bool is_reusing(const tarn_workspace *workspace)
{
    return workspace->options.use == TARN_WORKSPACE_REUSING;
}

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
    if (!is_reusing(workspace))
        return scoped_init(&workspace->scoped, options);

    reusing_init(&workspace->reusing, options->backing, options->alignment, options->limit);
    workspace->reusing.refuses = options->overflow == TARN_OVERFLOW_REFUSE;
    tarn_status status = reusing_expand(&workspace->reusing, options->capacity);
    if (status != TARN_OK)
        reusing_destroy(&workspace->reusing);
    return status;
}

tarn_status tarn_workspace_create(const tarn_workspace_options *options, tarn_workspace **workspace)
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

tarn_status tarn_workspace_destroy(tarn_workspace *workspace)
{
    if (workspace == NULL)
        return TARN_OK;
    if (workspace->pools != 0 || workspace->tensors != 0)
        return TARN_ERROR_BUSY;
    if (current == workspace)
        current = NULL;
    if (is_reusing(workspace))
        reusing_destroy(&workspace->reusing);
    else
        scoped_destroy(&workspace->scoped);
    pthread_mutex_destroy(&workspace->lock);
    meta_free(workspace, sizeof *workspace);
    return TARN_OK;
}

static uint64_t read_figure(const tarn_workspace *workspace, tarn_workspace_figure figure)
{
    const struct reusing *reusing = is_reusing(workspace) ? &workspace->reusing : NULL;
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
    uint64_t value = read_figure(workspace, figure);
    pthread_mutex_unlock(&workspace->lock);
    return value;
}

tarn_status tarn_workspace_clone(tarn_workspace *workspace, tarn_workspace **clone)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    tarn_workspace_options options = workspace->options;
    options.external = NULL;
    options.capacity = min_size(max_size(tarn_workspace_read(workspace, TARN_WORKSPACE_CAPACITY),
                                         tarn_workspace_read(workspace, TARN_WORKSPACE_DEMAND)),
                                options.limit);
    return tarn_workspace_create(&options, clone);
}

tarn_status tarn_workspace_alloc(tarn_workspace *workspace, size_t size, void **data)
{
    if (data != NULL)
        *data = NULL;
    if (workspace == NULL || data == NULL)
        return TARN_ERROR_INVALID;
    tarn_status status;
    pthread_mutex_lock(&workspace->lock);
    if (is_reusing(workspace)) {
        struct grant grant;
        status = reusing_alloc(&workspace->reusing, size, 0, 0, PAGES_DENSE, &grant);
        if (status == TARN_OK)
            *data = grant.buffer->data;
    } else {
        status = scoped_alloc(&workspace->scoped, size, data);
    }
    pthread_mutex_unlock(&workspace->lock);
    return status;
}

tarn_status tarn_workspace_free(tarn_workspace *workspace, void *data)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    if (!is_reusing(workspace))
        return TARN_OK;
    pthread_mutex_lock(&workspace->lock);
    struct buffer *buffer = reusing_find(&workspace->reusing, data);
    bool lent = buffer != NULL && buffer->entry == NULL;
    if (lent)
        reusing_free(&workspace->reusing, buffer);
    pthread_mutex_unlock(&workspace->lock);
    return lent ? TARN_OK : TARN_ERROR_NOT_LENT;
}

tarn_status tarn_workspace_enter(tarn_workspace *workspace)
{
    if (workspace == NULL || is_reusing(workspace))
        return TARN_ERROR_INVALID;
    pthread_mutex_lock(&workspace->lock);
    tarn_status status = scoped_enter(&workspace->scoped);
    pthread_mutex_unlock(&workspace->lock);
    return status;
}

tarn_status tarn_workspace_leave(tarn_workspace *workspace)
{
    if (workspace == NULL || is_reusing(workspace))
        return TARN_ERROR_INVALID;
    pthread_mutex_lock(&workspace->lock);
    scoped_leave(&workspace->scoped);
    pthread_mutex_unlock(&workspace->lock);
    return TARN_OK;
}

static tarn_status expand(tarn_workspace *workspace, size_t size, bool relative)
{
    if (workspace == NULL)
        return TARN_ERROR_INVALID;
    if (size >= SIZE_CEILING)
        return TARN_ERROR_OVERFLOW;
    pthread_mutex_lock(&workspace->lock);
    size_t capacity = size + (relative ? read_figure(workspace, TARN_WORKSPACE_CAPACITY) : 0);
    tarn_status status = is_reusing(workspace) ? reusing_expand(&workspace->reusing, capacity)
                                               : scoped_expand(&workspace->scoped, capacity);
    pthread_mutex_unlock(&workspace->lock);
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
    if (workspace == NULL || !is_reusing(workspace))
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
