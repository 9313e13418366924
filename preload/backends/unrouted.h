/* What the backends without a workspace share: a table of their buffers, and counters in which each
 * is a spill. They keep no idle memory. */
#pragma once

#include "backends/backend.h"

struct unrouted_buffer {
    char *data;
    size_t size; /* 0 once it is freed, if it stays in the table */
    size_t footprint;
    unsigned generation;
    UT_hash_handle hh; /* by data */
};

struct unrouted {
    struct backend backend;
    struct counters counters;
    unsigned generation; /* counts forks */
    struct unrouted_buffer *buffers;
};

static inline struct unrouted *unrouted_of(const struct backend *backend)
{
    return CONTAINER_OF(backend, struct unrouted, backend);
}

/* Lists and counts a buffer that has its first three fields. Fails for lack of memory. */
bool unrouted_add(struct backend *backend, struct unrouted_buffer *buffer, struct lease *lease);
struct unrouted_buffer *unrouted_find(const struct backend *backend, const void *data);

/* Counts it as freed, and leaves it in the table. */
void unrouted_end(struct backend *backend, struct unrouted_buffer *buffer);

size_t unrouted_size_of(const struct backend *backend, const void *data);
void unrouted_become_child(struct backend *backend);
const char *unrouted_check(const struct backend *backend);

#define UNROUTED_CALLS \
    .size_of = unrouted_size_of, .become_child = unrouted_become_child, .check = unrouted_check
