/* What is kept of each container of a fleet, so that they can be compared without holding all their
 * models. docs/production.md has the rule by which one is an outlier. */
#pragma once

#include "findings/findings.h"

struct held_at {
    uint64_t age, bytes;
};

struct held_by {
    char *name;
    uint64_t bytes;
};

struct standing {
    char *name;
    char *command; /* of its first process that is no mere launcher */
    char *service; /* the same, without what differs from host to host */
    size_t process_count;
    uint64_t age;      /* from its first process's start to the last that was recorded */
    uint64_t resident; /* at most, without the page cache; 0 if it was not measured */
    uint64_t held;     /* the same without mapped files, which only the first on a host pays for */
    uint64_t limit, needed_limit; /* each may be 0 */
    enum account_scope scope;

    size_t problem_count;
    char *problems[FINDING_KIND_COUNT]; /* the summary of the worst of each kind, or NULL */
    bool is_inconclusive;

    ARRAY(struct held_at) history; /* the most held until each reading */
    ARRAY(struct held_by) owners;  /* the largest */

    /* These come from ranking_judge. */
    size_t peer_count;        /* with which its size could be compared */
    char *outlier, *evidence; /* NULL unless it is one */
};

struct ranking {
    ARRAY(struct standing) all;
    size_t outlier_count; /* so many of the first */
    char *summary;
};

/* The model is of one container, and has its names. The ranking starts zeroed. */
void ranking_add(struct ranking *ranking, const char *name, const struct model *model,
                 const struct findings *findings);

/* Names the outliers and sorts: those first, then those with problems, then the largest. */
void ranking_judge(struct ranking *ranking);

void ranking_free(struct ranking *ranking);
