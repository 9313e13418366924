/* The lifetimes of a group's members, the slots that they take, and the plans that place them in
 * buffers. Works on sizes and offsets alone. */
#pragma once

#include "tarn.h"

/* What a tensor, a slot or a buffer asks of its memory. */
struct requirement {
    size_t size;
    size_t alignment; /* any integer; 0 only in a requirement that covers nothing yet */
};

struct lifetime {
    struct lifetime *next; /* the one that began before */
    struct slot *slot;
    struct requirement requirement;
    uint64_t begin;
    uint64_t end; /* 0 until it ends */

    /* By the last plan. */
    size_t buffer;
    size_t offset;
};

struct lifetimes {
    struct lifetime *latest;
    size_t count;
    size_t open; /* begun and not ended */
    uint64_t clock;
    struct slot *free_slots; /* the one freed last first */
    size_t slots;
    size_t alignment; /* that suits every lifetime; 0 before one has ended */
};

/* Makes `requirement` cover `other` too. Fails, with it unchanged, if no alignment suits both. */
bool requirement_merge(struct requirement *requirement, struct requirement other);

/* `lifetime` is the caller's, and must stay in place. Fails for lack of memory. */
bool lifetimes_begin(struct lifetimes *lifetimes, struct lifetime *lifetime);

/* Fails with OVERFLOW. A requirement of no bytes at alignment 1 always succeeds. */
tarn_status lifetimes_end(struct lifetimes *lifetimes, struct lifetime *lifetime,
                          struct requirement requirement);

/* With some lifetimes and none open, places them all. `buffers` has one entry per slot for the blob
 * plan, and otherwise one. Fails with OVERFLOW or NO_MEMORY. */
tarn_status lifetimes_plan(struct lifetimes *lifetimes, tarn_group_plan plan,
                           struct requirement *buffers);

/* With no lifetime open, frees the slots. */
void lifetimes_destroy(struct lifetimes *lifetimes);
