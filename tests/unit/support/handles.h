/* Calls of tarn.h that must succeed, in a form that returns their result. */
#pragma once

#include "unit.h"

#define WORKSPACE_OPTIONS(...) \
    ((tarn_workspace_options){.struct_size = sizeof(tarn_workspace_options), __VA_ARGS__})
#define SCOPED(...) workspace_with(WORKSPACE_OPTIONS(__VA_ARGS__))
#define REUSING(...) SCOPED(.use = TARN_WORKSPACE_REUSING, __VA_ARGS__)

#define DIMS(...) ((const int64_t[]){__VA_ARGS__})
#define TYPE(kind, ...) type_with(TARN_KIND_##kind, COUNT_OF(DIMS(__VA_ARGS__)), DIMS(__VA_ARGS__))

#define assert_figure(workspace, figure, value) \
    assert_int_equal(tarn_workspace_read(workspace, TARN_WORKSPACE_##figure), value)

static inline tarn_workspace *workspace_with(tarn_workspace_options options)
{
    tarn_workspace *workspace = NULL;
    assert_ok(tarn_workspace_create(&options, &workspace));
    return workspace;
}

static inline char *alloc(tarn_workspace *workspace, size_t size)
{
    void *data = NULL;
    assert_ok(tarn_workspace_alloc(workspace, size, &data));
    return data;
}

/* Returns the status of an allocation that must fail. */
static inline tarn_status failed_alloc(tarn_workspace *workspace, size_t size)
{
    void *data = (void *)1;
    tarn_status status = tarn_workspace_alloc(workspace, size, &data);
    assert_null(data);
    return status;
}

static inline tarn_type *type_with(tarn_kind kind, size_t rank, const int64_t *dims)
{
    tarn_type *type = NULL;
    assert_ok(tarn_type_create(kind, rank, dims, &type));
    return type;
}

static inline tarn_pool *pool_on(tarn_workspace *workspace, bool fixed)
{
    tarn_pool_options options = TARN_POOL_OPTIONS_INIT;
    options.workspace = workspace;
    options.fixed = fixed;
    tarn_pool *pool = NULL;
    assert_ok(tarn_pool_create(&options, &pool));
    return pool;
}

static inline char *get(tarn_pool *pool, const tarn_type *type)
{
    void *data = NULL;
    assert_ok(tarn_pool_get(pool, type, &data));
    assert_true(tarn_type_equal(tarn_pool_type_of(pool, data), type));
    return data;
}
