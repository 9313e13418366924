/* The plan format, which docs/formats.md describes. Works on text alone and never allocates. */
#pragma once

#include "engine/type.h"

#define PLAN_VERSION 1
#define PLAN_MAX_SIZE 65536
#define PLAN_MAX_MATCHES 16
#define PLAN_MAX_POOLS 64
#define PLAN_MAX_POOL_COUNT 4096
#define PLAN_TOUCH_ALL UINT64_MAX

struct plan {
    uint64_t reserve; /* the workspace's, which the pool's reserves are part of */
    uint64_t limit;   /* applies unless the options set one; 0 for none */
    uint64_t touch;   /* how much of it to touch in advance */

    /* A process matches once it has asked for each of these sizes. */
    size_t match_count;
    uint64_t matches[PLAN_MAX_MATCHES];

    size_t pool_count;
    struct plan_pool {
        struct tarn_type type;
        uint64_t count;
    } pools[PLAN_MAX_POOLS];
};

/* On failure, appends "NAME:LINE: cause" to `error`. */
bool plan_parse(struct slice text, const char *name, struct plan *plan, struct text *error);

/* Appends the plan, with comments that explain each part. */
void plan_format(const struct plan *plan, struct text *text);
