/* The calls on a pool or workspace that is being recorded. Each does the work and takes its levels
 * under the library's lock, and tells the interposer once it has let go of that. */
#pragma once

#include "api/handles.h"
#include "format/link.h"
#include "format/names.h"

struct usage_recorder {
    struct link_object object; /* constant, like the next */
    link_recorder *record;

    /* The workspace's lock guards these. */
    size_t demand; /* a pool's lent bytes, or a scoped workspace's since it last rewound */
    struct type_counts *counts; /* a pool's, by type */
};

/* Returns NULL if there is no memory. NULL may be destroyed. */
struct usage_recorder *usage_recorder_create(const struct link_object *object,
                                             link_recorder *record);
void usage_recorder_destroy(struct usage_recorder *recorder);

/* The pool has ended its reserves. Under the lock. */
void usage_recorder_end_reserves(struct usage_recorder *recorder);

void recorded_pool_note(tarn_pool *pool, enum object_action action);
tarn_status recorded_pool_reserve(tarn_pool *pool, const tarn_type *type, size_t count);
tarn_status recorded_pool_get(tarn_pool *pool, const tarn_type *type, void **data);
tarn_status recorded_pool_reclaim(tarn_pool *pool, void *data);

/* Allocates `size` bytes into `*data`, reclaims `*data`, or enters. Any other action is noted. */
tarn_status recorded_workspace_call(tarn_workspace *workspace, enum object_action action,
                                    size_t size, void **data);
