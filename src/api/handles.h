/* What the public handles of tarn.h hold: an engine and its lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/pool.h"
#include "engine/scoped.h"

#define DEFAULT_ALIGNMENT 64

struct tarn_workspace {
    tarn_workspace_options options; /* constant */
    tarn_backing backing;           /* constant */

    pthread_mutex_t lock; /* guards the rest, and the pools that draw on this workspace */
    size_t pools;
    atomic_size_t tensors; /* with storage here, if it is reusing */
    union {
        struct scoped scoped;
        struct reusing reusing;
    };
};

struct tarn_pool {
    tarn_workspace *workspace; /* the pool's own unless it shares */
    struct pool pool;
};

/* The heap for spills and scoped blocks, and anonymous mappings for reusing ones. */
tarn_backing default_backing(void);

/* Copies a caller's sized struct over the defaults in `ours`. One from an older release leaves our
 * later fields alone; one from a newer release is refused if it sets a field that we lack. */
bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t oldest_size);

#define SIZE_THROUGH(type, field) \
    (offsetof(type, field) + sizeof(__typeof__(((type *)NULL)->field)))
