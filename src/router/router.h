/* Decides where each big buffer goes and when memory goes back: policy over one pool and one
 * workspace. It reaches the system only through a tarn_backing and learns the time only from ticks,
 * so the interposer, replay and the tests all run this same code.
 * Takes no lock and never touches a buffer. */
#pragma once

#include "engine/pool.h"
#include "format/plan.h"
#include "format/recording.h"
#include "router/options.h"
#include "router/plan_cursor.h"

/* From this size, a fresh buffer is likely a cache that fills slowly. */
#define ROUTER_SPARSE_SIZE (128 * MIB)

/* How the interposer ticks, and so a replay: this often, once more than this much is idle. */
#define ROUTER_TICKS_PER_DECAY 10
#define ROUTER_IDLE_WORTH_A_THREAD (4 * MIB)

/* Recordings store these numbers. */
enum plan_stage {
    PLAN_UNUSED,  /* no buffer was routed yet */
    PLAN_WAITING, /* the reserves have their addresses, but no pages */
    PLAN_MATCHED, /* the caller should now call router_warm */
    PLAN_SETTLED
};

struct router {
    struct options options;
    const struct plan *plan; /* or NULL */
    enum plan_stage plan_stage;
    uint64_t plan_seen; /* a bit for each of the plan's sizes that was asked for */
    struct plan_cursor cursor;

    struct reusing workspace;
    struct pool pool;
    size_t lent;    /* spans of the lent buffers in the block */
    uint64_t moved; /* the workspace's figure, at the last get */
    bool decay_pending;
    struct counters counters;
};

/* The router must not move afterwards, and the plan must outlive it. */
void router_init(struct router *router, const struct options *options, const struct plan *plan,
                 const tarn_backing *backing);
void router_destroy(struct router *router);

/* `moving` is the buffer that a realloc is leaving, or NULL. Returns false when out of memory. */
bool router_get(struct router *router, const struct tarn_type *type, bool zeroed,
                const struct buffer *moving, struct grant *grant);

/* A realloc in place, which counts as a reclaim and a get. Returns false if it must move. */
bool router_resize(struct router *router, struct buffer *buffer, const struct tarn_type *type,
                   struct grant *grant);

/* The lent buffer at `data`, or NULL. */
static inline struct buffer *router_find(const struct router *router, const void *data)
{
    return pool_find(&router->pool, data);
}

void router_reclaim(struct router *router, struct buffer *buffer);

/* Gives idle pages back and returns their size; recording.h tells each cause's argument. A decay
 * tick also sets decay_pending, to whether a later tick could release more. */
size_t router_release(struct router *router, enum release_cause cause, uint64_t argument);

/* Holds up to `allowed` more bytes of a matched plan's reserve. Returns how much of the block's
 * start the caller should touch. */
size_t router_warm(struct router *router, size_t allowed);

/* Bytes that are held, but neither lent nor part of the reserve. */
size_t router_idle(const struct router *router);

/* Ends the reserves and releases all idle pages. */
void router_retire(struct router *router);

/* A consistency check, of the pool and the workspace too. */
const char *router_check(const struct router *router);
