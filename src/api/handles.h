/* What the public handles of tarn.h hold: an engine and its lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/pool.h"
#include "engine/scoped.h"

#define DEFAULT_ALIGNMENT 64

#define NAME_SIZE 64

/* What a plan did to a workspace. */
struct planned {
    bool is_allowed;
    size_t bytes;              /* that it added to the block */
    size_t capacity;           /* after that */
    size_t unplanned_capacity; /* the least that the block would have without it */
    size_t deferred_capacity;  /* what the program asked for while the plan kept the block busy */
    size_t pinned;             /* bytes in the planned reserves of pools */
};

struct tarn_workspace {
    tarn_workspace_options options;  /* constant */
    tarn_backing backing;            /* constant */
    struct usage_recorder *recorder; /* constant; NULL unless the process may record */

    pthread_mutex_t lock; /* guards the rest, and the pools that draw on this workspace */
    size_t pools;
    atomic_size_t tensors; /* with storage here, if it is reusing */
    union {
        struct scoped scoped;
        struct reusing reusing;
    };
    struct planned planned;
    char name[NAME_SIZE];
    bool has_own_backing;
};

struct tarn_pool {
    tarn_workspace *workspace;       /* the pool's own unless it shares */
    struct usage_recorder *recorder; /* as a workspace's */
    struct pool pool;
    size_t planned_bytes;
};

/* Creates a workspace that no recording or plan knows of. */
tarn_status workspace_create_unlinked(const tarn_workspace_options *options,
                                      tarn_workspace **workspace);

static inline bool workspace_is_reusing(const tarn_workspace *workspace)
{
    return workspace->options.use == TARN_WORKSPACE_REUSING;
}

/* The caller of these holds the lock. */
uint64_t workspace_figure(const tarn_workspace *workspace, tarn_workspace_figure figure);
tarn_status workspace_expand_engine(tarn_workspace *workspace, size_t capacity);
tarn_status workspace_alloc_locked(tarn_workspace *workspace, size_t size, void **data);
tarn_status workspace_free_locked(tarn_workspace *workspace, void *data);
tarn_status workspace_enter_locked(tarn_workspace *workspace);

/* The heap for spills and scoped blocks, and anonymous mappings for reusing ones. */
tarn_backing default_backing(void);
