/* The lives of a group's members, the slots that they take, and the plans that place them in
 * buffers. Works on sizes and offsets alone. */
#pragma once

#include "tarn.h"

struct need {
    size_t size;
    size_t alignment; /* any integer; 0 only in a need that covers nothing yet */
};

struct member_life {
    struct member_life *next; /* the one that began before */
    struct slot *slot;
    struct need need;
    uint64_t begin;
    uint64_t end; /* 0 until it ends */

    /* By the last plan. */
    size_t buffer;
    size_t offset;
};

struct lives {
    struct member_life *latest;
    size_t count;
    size_t open; /* begun and not ended */
    uint64_t clock;
    struct slot *vacant; /* the one vacated last first */
    size_t slots;
    size_t alignment; /* that suits every life; 0 before one has ended */
};

/* Makes `need` cover `other` too. Fails, with it unchanged, if no alignment suits both. */
bool need_cover(struct need *need, struct need other);

/* `life` is the caller's, and must stay in place. Fails for lack of memory. */
bool lives_begin(struct lives *lives, struct member_life *life);

/* Fails with OVERFLOW. A need of no bytes at alignment 1 always succeeds. */
tarn_status lives_end(struct lives *lives, struct member_life *life, struct need need);

/* With some lives and none open, places them all. `buffers` has one entry per slot for the blob
 * plan, and otherwise one. Fails with OVERFLOW or NO_MEMORY. */
tarn_status lives_plan(struct lives *lives, tarn_group_plan plan, struct need *buffers);

/* With no life open, frees the slots. */
void lives_destroy(struct lives *lives);
