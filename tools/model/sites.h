/* The distinct call stacks of all processes. A stack is a list of locations, each a module and an
 * address within its file, so sites merge whatever address a module was loaded at. A location may
 * also be a line of Python, which comes with its names; passes/symbols/symbols.h looks up the
 * others afterwards. */
#pragma once

#include "base/arith.h"
#include "model/usage.h"
#include "util/event.h"
#include "util/intern.h"

struct module {
    char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    const char *problem; /* why its file gave no names, or NULL */
};

#define SITE_CALLERS 2

struct frame {
    const char *function; /* in full, or NULL */
    const char *name;     /* the function in short, else module+offset */
    const char *file;     /* or NULL */
    unsigned line;        /* or 0 */
    bool inlined;         /* into the next frame */
    bool is_python;       /* else it is native */
    bool is_wrapper;      /* it only passes a request for memory on */
};

struct location {
    struct module *module;      /* NULL for generated code and for a line of Python */
    uint64_t address;           /* of the return, as the module's file counts it */
    ARRAY(struct frame) frames; /* innermost first */
};

struct reclaims {
    uint64_t count;
    uint64_t bytes;
    uint64_t shortest; /* lifetimes, in nanoseconds */
    uint64_t longest;
    double lifetime_sum;
};

/* Buffers that were freed in one go, with no get between. */
struct burst {
    uint64_t bytes, buffers;
    uint64_t longest_life, span; /* the second is the time over which they were got */
    const struct site *largest;  /* the site of the largest of them */
    uint64_t largest_size;
};

/* What passes/behaviour.h saw. */
struct site_behaviour {
    uint64_t processes;
    uint64_t regrowths;
    uint64_t regrown_bytes; /* of the buffers that were replaced */
    uint64_t largest_regrown;
    uint64_t forced_bytes; /* the footprint's rise for buffers no larger than the idle memory */
    uint64_t block_sizes;  /* the powers of two that it got, a bit each */
    bool other_buffers;    /* it also got other sizes, or did not keep one */
    uint64_t bursts;       /* large ones that ended with a free of this site */
    struct burst burst;    /* the largest */
};

struct site {
    size_t number;
    const uint32_t *locations; /* innermost first */
    size_t depth;
    bool truncated;
    uint64_t code; /* a hash of the stack's inner end, which sites with other callers share */

    /* These come with the names. */
    const struct frame *named_after;
    const struct frame *callers[SITE_CALLERS]; /* the next lines of the user's Python, or NULL */
    const char *operator_name;                 /* "aten::conv2d", or NULL */
    const char *arena;     /* the runtime whose arena's blocks its buffers are, or NULL */
    const char *weights;   /* the runtime that got them for a model as it loaded, or NULL */
    const char *worker_of; /* the runtime that started its thread, or NULL */
    const char *remark;    /* the first of those three that is set, in words; or NULL */
    bool is_scratch;       /* its untyped buffers are oneDNN's */

    struct usage usage;       /* of the buffers that it got */
    struct reclaims reclaims; /* of those that it freed */
    struct site_behaviour behaviour;
};

struct sites {
    ARRAY(struct module *) modules;
    ARRAY(struct location) locations;
    ARRAY(struct site *) all;
    struct intern module_keys;
    struct intern location_keys;
    struct intern stack_keys;
    struct intern strings; /* owns the frames' names */
};

/* Returns the number of a MODULE record's module, plus 1. */
uint32_t sites_add_module(struct sites *sites, const struct record *record);

/* These two return a location's number. `module` is a result of sites_add_module, or 0. */
uint32_t sites_add_address(struct sites *sites, uint64_t module, uint64_t address);
uint32_t sites_add_source(struct sites *sites, const struct event *source);

struct site *sites_add(struct sites *sites, const uint32_t *locations, size_t depth);

void sites_free(struct sites *sites);

/* Goes through a named site's frames, from the innermost. The last two members start at 0. */
struct frame_walk {
    const struct sites *sites;
    const struct site *site;
    size_t level;
    size_t next;
};

/* Returns NULL after the last. */
const struct frame *frame_walk_next(struct frame_walk *walk);

/* Of the frame that was returned last. */
static inline const struct location *frame_walk_location(const struct frame_walk *walk)
{
    return &walk->sites->locations.items[walk->site->locations[walk->level]];
}

static inline void reclaims_merge(struct reclaims *sum, const struct reclaims *more)
{
    if (more->count == 0)
        return;
    sum->shortest = sum->count != 0 ? min_size(sum->shortest, more->shortest) : more->shortest;
    sum->longest = max_size(sum->longest, more->longest);
    sum->count += more->count;
    sum->bytes += more->bytes;
    sum->lifetime_sum += more->lifetime_sum;
}

static inline uint64_t reclaims_mean_lifetime(const struct reclaims *reclaims)
{
    return reclaims->count != 0 ? (uint64_t)(reclaims->lifetime_sum / (double)reclaims->count) : 0;
}
