/* Recognises the blocks of runtimes that keep their buffers in an arena of their own. */
#pragma once

#include "analysis/sites.h"

/* The patterns are shell patterns between spaces, or NULL. Either one can match. */
struct arena_rule {
    const char *runtime;
    const char *functions; /* the short name of any frame */
    const char *modules;   /* for stripped builds: the file that asked for blocks that double */
    const char *setting;   /* what hands the buffers to tarn, or NULL if nothing does */
    bool any_sizes;        /* the module's blocks do not double */
};

/* Returns the rule by which the site's buffers are an arena's blocks, or NULL. It has its names. */
const struct arena_rule *arena_of(const struct sites *sites, const struct site *site);
