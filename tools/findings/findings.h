/* The answers at the top of a report: what is wrong, or what explains the figures, each with its
 * evidence, its size and the next step. docs/reports.md says when each is raised. */
#pragma once

#include "model/model.h"

/* In the order that reports show them, problems first. */
enum finding_kind {
    FINDING_OOM_KILL,
    FINDING_OUT_OF_MEMORY,
    FINDING_GPU_OUT_OF_MEMORY,
    FINDING_GPU_FRAGMENTATION,
    FINDING_LEAK,
    FINDING_GPU_LEAK,
    FINDING_GARBAGE,
    FINDING_COPIED,
    FINDING_LIBRARY_CACHE,
    FINDING_FREE_HEAP,
    FINDING_SPILLS,
    FINDING_STALE_PLAN,
    FINDING_REGROWTH,
    FINDING_MISALIGNED,
    FINDING_FRAGMENTATION,
    FINDING_HUGE_PAGES,
    FINDING_ARENA,
    FINDING_INCONCLUSIVE,
    FINDING_UNROUTED,
    FINDING_DUPLICATES,
    FINDING_PEAK,
    FINDING_ASYNCHRONOUS,
    FINDING_CACHE,
    FINDING_RETENTION,
    FINDING_LIMIT,
    FINDING_RETURNED,
    FINDING_KIND_COUNT
};

struct finding {
    enum finding_kind kind;
    bool is_problem; /* else it only explains */
    uint64_t bytes;
    uint64_t bytes_per_cycle; /* of what keeps rising, else 0 */
    uint64_t limit;           /* the one that it advises, or 0 */
    const struct site *site;  /* or NULL */

    /* One line each, which may hold any bytes. */
    char *summary;
    char *evidence;
    char *next;
};

struct findings {
    struct cycles cycles; /* the sum over the processes, which rates are given by */
    ARRAY(struct finding) all;
    size_t problems; /* so many of the first */
};

extern const char *const FINDING_KEYS[FINDING_KIND_COUNT];

static inline bool is_leak_kind(enum finding_kind kind)
{
    return kind == FINDING_LEAK || kind == FINDING_GPU_LEAK;
}

/* The model has its names. */
struct findings findings_of(const struct model *model);
void findings_free(struct findings *findings);

bool findings_have(const struct findings *findings, enum finding_kind kind);
uint64_t findings_leak_per_cycle(const struct findings *findings);

/* Whether any process ran for long enough, or through enough cycles, for a leak to show. */
bool leaks_can_show(const struct model *model);
