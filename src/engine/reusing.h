/* A workspace in its reusing use: best fit over one range that grows in place up to a limit, and
 * spills beyond it. It keeps the record of every buffer, for the pools above it as well.
 * Takes no lock: its owner's guards it, and every pool that draws on it. */
#pragma once

#include "base/hash.h"
#include "engine/residency.h"
#include "router/counters.h"

struct buffer {
    char *data;
    size_t size; /* as requested */
    size_t span; /* the bytes that are the buffer's own */
    bool spilled;
    bool cold;       /* its pages are not held yet */
    size_t recycled; /* for the interposer, which sets it on each loan */

    /* The pool's, if it has one. */
    bool idle;
    bool reserved;
    struct pool_entry *entry;
    struct buffer *next; /* on an idle stack, or among the spare records */

    UT_hash_handle hh; /* by data */
};

enum page_use {
    PAGES_DENSE,  /* all will be touched: worth huge pages */
    PAGES_SPARSE, /* few may be */
    PAGES_LATER   /* hold none until reusing_hold */
};

/* How a request was met. */
struct grant {
    struct buffer *buffer;
    enum route route;
    struct extent dirty; /* the part of the buffer, from its start, that is not fresh */
    unsigned flags;      /* the router's, for the recording: GET_PLANNED and GET_MOVED */
};

/* Lets a workspace fill a new buffer with the pages of free extents that were too small for it,
 * rather than hold more. Both calls get the backing's context. */
struct mover {
    /* Asked once for a buffer that could take such pages. */
    bool (*allows)(void *context);

    /* Moves one chunk. `from` reads as zero afterwards, and `to` may hold anything. Neither may be
     * written meanwhile, and the buffer may cover only a part of `to`. */
    void (*move)(void *context, void *to, void *from, size_t size);
};

struct reusing {
    tarn_backing backing;
    size_t granule; /* spans and addresses are multiples of it */
    size_t limit;
    bool refuses;    /* instead of spilling */
    bool stays_warm; /* reusing_alloc refuses to grow, to spill, and to hold fresh pages */
    const struct mover *mover; /* or NULL */

    char *base; /* NULL until the block is first needed */
    size_t range;
    size_t capacity;
    struct extents extents;
    struct residency pages;

    struct buffer *buffers;
    struct buffer *spares;
    size_t records; /* of buffers, and spare */

    /* Called before placing or releasing, for pools to return their surplus. */
    void (*take_back)(struct reusing *workspace);
    struct pool_entry *surplus; /* the pools' list of types that have some */

    size_t spilled;         /* requested bytes of the live spills */
    size_t spill_footprint; /* their spans */
    uint64_t growths;
    uint64_t spills;
    uint64_t released;
    uint64_t moved; /* bytes */
};

/* The workspace must not move afterwards. */
void reusing_init(struct reusing *workspace, const tarn_backing *backing, size_t granule,
                  size_t limit);
void reusing_destroy(struct reusing *workspace);

/* Raises the capacity, without holding pages. */
tarn_status reusing_expand(struct reusing *workspace, size_t capacity);

/* Places `size` bytes, with `slack` more behind them for growing into. */
tarn_status reusing_alloc(struct reusing *workspace, size_t size, size_t slack, size_t alignment,
                          enum page_use use, struct grant *grant);

/* Places `size` bytes at `offset`, or with `or_above`, at the tightest place from there on.
 * Returns false if that is taken, misaligned or beyond the limit. It never spills. */
bool reusing_alloc_at(struct reusing *workspace, size_t size, size_t alignment, size_t offset,
                      bool or_above, enum page_use use, struct grant *grant);

/* Holds a cold buffer's pages and returns its dirty part. */
struct extent reusing_hold(struct reusing *workspace, struct buffer *buffer, enum page_use use);

/* Changes a buffer's size where it lies. Returns false, with the buffer unchanged, if it cannot. */
bool reusing_resize(struct reusing *workspace, struct buffer *buffer, size_t size,
                    enum page_use use, struct grant *grant);

void reusing_free(struct reusing *workspace, struct buffer *buffer);

/* The buffer that starts at `data`, or NULL. */
struct buffer *reusing_find(const struct reusing *workspace, const void *data);

void reusing_tick(struct reusing *workspace, uint64_t now);

/* Releases free pages, the highest first. */
void reusing_sweep(struct reusing *workspace, struct sweep *sweep);

/* For replay: recreates a buffer at a known place, or as a spill. Returns NULL if that is taken. */
struct buffer *reusing_restore(struct reusing *workspace, size_t size, struct extent place,
                               bool spilled);

const char *reusing_check(const struct reusing *workspace);

static inline size_t reusing_footprint(const struct reusing *workspace)
{
    return workspace->pages.held + workspace->spill_footprint;
}

static inline size_t reusing_offset_of(const struct reusing *workspace, const struct buffer *buffer)
{
    return buffer->spilled ? 0 : (size_t)(buffer->data - workspace->base);
}
