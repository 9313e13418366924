/* The typed pool: a stack of idle buffers per type, over a reusing workspace that places and finds
 * them. Takes no lock: the workspace's guards it. */
#pragma once

#include "engine/reusing.h"
#include "engine/type.h"

#define POOL_RECENT_BITS 7

struct pool_entry {
    struct pool *pool;
    struct buffer *idle; /* the warmest first */
    size_t buffers;      /* lent and idle */
    bool listed;         /* in the workspace's surplus list */
    bool dormant;        /* unused, but kept */
    struct pool_entry *next_surplus;
    struct pool_entry **recent; /* its slot there, which may hold another by now */
    struct type_key key;
    struct tarn_type type;
    UT_hash_handle hh;
};

struct pool {
    struct reusing *workspace;
    bool shares; /* the workspace takes back surplus, and unused types are forgotten */
    bool fixed;
    struct pool_entry *entries;
    uint64_t figures[TARN_POOL_LENT]; /* by tarn_pool_figure */

    /* Found without hashing. A few unused entries stay while they are here, as types come back. */
    struct pool_entry *recent[1 << POOL_RECENT_BITS];
    size_t dormant;
};

void pool_init(struct pool *pool, struct reusing *workspace, bool shares, bool fixed);

/* Lent buffers stay in the workspace. */
void pool_destroy(struct pool *pool);

/* Creates idle buffers that the workspace may not take back: all of them, or none. */
tarn_status pool_reserve(struct pool *pool, const struct tarn_type *type, size_t count,
                         enum page_use use);

/* `slack` applies only if the buffer is new. */
tarn_status pool_get(struct pool *pool, const struct tarn_type *type, size_t slack,
                     enum page_use use, struct grant *grant);

/* Lends a new buffer as reusing_alloc_at places it, or returns false. */
bool pool_get_at(struct pool *pool, const struct tarn_type *type, size_t offset, bool or_above,
                 enum page_use use, struct grant *grant);

/* For a type with no idle buffer: lends a recent surplus buffer of another type, but of the same
 * size and alignment, as a workspace hit. Returns false, with nothing changed, if there is none. */
bool pool_get_alike(struct pool *pool, const struct tarn_type *type, enum page_use use,
                    struct grant *grant);

/* A surplus buffer of the type that came back last, or NULL. */
static inline const struct buffer *pool_latest_idle(const struct pool *pool)
{
    const struct pool_entry *entry = pool->workspace->surplus;
    return entry != NULL && entry->idle != NULL && !entry->idle->reserved ? entry->idle : NULL;
}

/* Gives a lent buffer a new type where it lies. Returns false, with it unchanged, if it cannot. */
bool pool_resize(struct pool *pool, struct buffer *buffer, const struct tarn_type *type,
                 enum page_use use, struct grant *grant);

/* The buffer that this pool has lent at `data`, or NULL. */
struct buffer *pool_find(const struct pool *pool, const void *data);

void pool_reclaim(struct pool *pool, struct buffer *buffer);

/* Frees the idle buffers and ends the reserves. */
void pool_clear(struct pool *pool);

/* For replay: takes a workspace's buffer in, as lent. */
bool pool_adopt(struct pool *pool, struct buffer *buffer, const struct tarn_type *type);

const char *pool_check(const struct pool *pool);

static inline uint64_t pool_lent(const struct pool *pool)
{
    return pool->figures[TARN_POOL_ALLOCS] - pool->figures[TARN_POOL_FREES] -
           pool->figures[TARN_POOL_IDLE];
}
