/* Notices the callers that never free, such as a BLAS library for its scratch memory.
 *
 * Such buffers tend to be oversized. On recycled pages they would be resident in full for the rest
 * of the process, where glibc's fresh pages cost only what is touched. So those pages are dropped
 * first. It is a hint, which takes no lock: a lost race costs some faults or some memory. */
#pragma once

#include "base/arith.h"

#define LONG_LIVED_SMALLEST MIB
#define LONG_LIVED_TABLE_BITS 8

/* It starts zeroed. */
struct long_lived_sites {
    /* Frees are counted only while some site waits for them, as all threads share the count. */
    size_t frees;
    size_t frees_wanted;

    /* Slots are never reused: a site that finds its own taken is left alone. */
    struct long_lived_site {
        const void *caller;
        size_t first_seen; /* in frees */
        size_t bytes;      /* that it got */
        unsigned gets;
        unsigned frees;
        bool is_cleared;
    } sites[1 << LONG_LIVED_TABLE_BITS];

    struct watched_buffer {
        const void *data;
        struct long_lived_site *site;
    } watched[1 << LONG_LIVED_TABLE_BITS];
};

/* Returns whether this new buffer is likely to stay for good. */
bool long_lived_note_get(struct long_lived_sites *table, const void *data, size_t size,
                         const void *caller);
void long_lived_note_free(struct long_lived_sites *table, const void *data);
