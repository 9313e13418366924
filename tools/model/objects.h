/* The pools and workspaces that programs made with libtarn. Those of one kind and name count as one
 * object, over all processes: their traffic adds up, and a peak is the highest that any one had. */
#pragma once

#include "model/sites.h"

enum use_figure {
    /* Sums. */
    USE_GETS,
    USE_HITS,
    USE_INLINE,
    USE_REFUSALS,
    USE_RECLAIMS,
    USE_REQUESTED_BYTES,
    USE_GROWTHS,
    USE_SPILLS,
    USE_SPILLED_BYTES,

    /* Peaks. */
    USE_DEMAND,
    USE_CAPACITY,
    USE_LENT,
    USE_UNRESERVED, /* lent beyond the reserve that the program made itself */
    USE_FIGURE_COUNT
};

struct object_type {
    const char *name;
    uint64_t size;
    uint64_t of[USE_FIGURE_COUNT];
};

struct object_site {
    const struct site *site;
    uint64_t of[USE_FIGURE_COUNT];
};

struct object {
    enum object_kind kind;
    uint64_t flags;
    char name[OBJECT_MAX_NAME + 1];
    uint64_t created;
    uint64_t destroyed;
    uint64_t cycles;
    uint64_t of[USE_FIGURE_COUNT];
    ARRAY(struct object_type) types;
    ARRAY(struct object_site) sites;
    struct intern type_keys;
    struct intern site_keys;
};

struct objects {
    ARRAY(struct object *) all;
    struct intern keys;
    struct intern type_names;

    /* What the ids of the file that is being read stand for. */
    ARRAY(struct object *) by_id;
    ARRAY(const char *) types_by_id;
};

/* These take an OBJECT, a POOL_TYPE, and a USE with the site of its stack. */
void objects_define(struct objects *objects, const struct event *event);
void objects_define_type(struct objects *objects, const struct event *event);
void objects_use(struct objects *objects, const struct record *record, const struct site *site);

/* After the last process: puts first the objects, types and sites that most need a reserve. */
void objects_rank(struct objects *objects);

void objects_free(struct objects *objects);

/* What a reserve could have saved. */
static inline uint64_t use_misses(const uint64_t *of)
{
    return of[USE_INLINE] + of[USE_GROWTHS] + of[USE_SPILLS];
}
