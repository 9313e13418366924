/* What tarn knows of each runtime, as one table: how to recognise the blocks of its arena, and what
 * turns that arena off. */
#pragma once

#include "model/sites.h"

/* The patterns are shell patterns between spaces, or NULL. Either one can match. */
struct runtime {
    const char *name;
    const char *functions; /* the short name of any frame */
    const char *modules;   /* for stripped builds: the file that asked for blocks that double */
    const char *setting;   /* what hands the buffers to tarn, or NULL if nothing does */
    bool any_sizes;        /* the module's blocks do not double */
};

extern const struct runtime RUNTIMES[];
extern const size_t RUNTIME_COUNT;

/* Sets the `arena` of each site, which has its names, to the name of a row or to NULL. */
void runtimes_mark_arenas(struct sites *sites);
