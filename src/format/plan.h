/* The plan format, which docs/formats.md describes. Works on text alone and never allocates. */
#pragma once

#include "base/arith.h"
#include "format/names.h"

#define PLAN_VERSION 2
#define PLAN_MAX_SIZE ((size_t)1 << 20)
#define PLAN_MAX_MATCHES 16
#define PLAN_MAX_POOLS 64
#define PLAN_MAX_POOL_COUNT 4096
#define PLAN_MAX_STEPS 16384
#define PLAN_MAX_OWN 1024
#define PLAN_MAX_OWN_COUNT 1000000
#define PLAN_TOUCH_ALL UINT64_MAX

/* For an offset: anywhere above the steps that have one. */
#define PLAN_APART UINT64_MAX

struct plan {
    uint64_t reserve; /* the workspace's, which the pool's reserves are part of */
    uint64_t limit;   /* applies unless the options set one; 0 for none */
    uint64_t touch;   /* how much of it to touch in advance */
    uint64_t expect;  /* the percentage of requested bytes that should follow the steps */

    /* A process matches once it has asked for each of these sizes. */
    size_t match_count;
    uint64_t matches[PLAN_MAX_MATCHES];

    size_t pool_count;
    struct plan_pool {
        struct tarn_type type;
        uint64_t count;
    } pools[PLAN_MAX_POOLS];

    /* The gets that are expected, in order. The last `cycle_length` of them repeat. */
    size_t step_count;
    size_t cycle_length;
    uint64_t height; /* from plan_index: where the highest step ends */

    size_t own_count;

    /* Only the first step_count entries of these are ever touched. */
    struct plan_step {
        uint64_t size;
        uint64_t offset;
    } steps[PLAN_MAX_STEPS];
    uint16_t by_size[PLAN_MAX_STEPS]; /* from plan_index: step numbers, by size and then number */

    /* Reserves for the program's own pools and workspaces; likewise the first own_count. */
    struct plan_own {
        char name[OBJECT_MAX_NAME + 1];
        bool is_pool;
        uint64_t amount;       /* buffers for a pool, bytes for a workspace */
        struct tarn_type type; /* for a pool */
    } own[PLAN_MAX_OWN];
};

/* Makes the plan one that says nothing. */
void plan_clear(struct plan *plan);

/* To be called after the steps have changed. */
void plan_index(struct plan *plan);

/* On failure, appends "NAME:LINE: cause" to `error`. */
bool plan_parse(struct slice text, const char *name, struct plan *plan, struct text *error);

/* These append the plan, with comments that explain each part: its settings, the reserves for the
 * program's own objects, and the steps. */
void plan_format(const struct plan *plan, struct text *text);
void plan_format_own(const struct plan *plan, struct text *text);
void plan_format_steps(const struct plan *plan, struct text *text);
