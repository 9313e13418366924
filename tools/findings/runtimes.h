/* What tarn knows of each runtime, as one table: how to recognise the blocks of its arena, its
 * weights and its threads, and the settings that show more. */
#pragma once

#include "model/sites.h"

/* The patterns are shell patterns between spaces, or NULL. */
struct runtime {
    const char *name;

    /* Either pattern tells of its arena. */
    const char *functions; /* the short name of any frame */
    const char *modules;   /* for stripped builds: the file that asked for blocks that double */
    const char *setting;   /* what hands the buffers to tarn, or NULL if nothing does */
    bool any_sizes;        /* the module's blocks do not double */

    const char *loaders; /* the short name of any frame, native or Python, that loads a model */

    const char *thread_modules; /* the file whose code a thread starts in */
    const char *inline_setting; /* what has the submitting thread do the work, or NULL */
};

extern const struct runtime RUNTIMES[];
extern const size_t RUNTIME_COUNT;

/* Sets the `arena`, `weights` and `worker_of` of each site, which has its names, to the name of a
 * row or to NULL, and its `remark`. */
void runtimes_mark_sites(struct sites *sites);
