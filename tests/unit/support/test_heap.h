/* A heap of the interposer's, on fake pages. One exists at a time. */
#pragma once

#include "heap/allocate.h"
#include "support/fake_pages.h"

/* `backend` is NULL for the routed one. Its decay thread starts only once it is enabled. */
struct heap *test_heap_create(struct options options, size_t huge_size,
                              struct backend *(*backend)(void));

/* Checks its consistency first. */
void test_heap_destroy(struct heap *heap);

/* The counters, with the caches flushed. */
struct counters test_heap_counters(struct heap *heap);

static inline char *test_malloc_in(struct heap *heap, size_t size)
{
    return heap_get(heap, size, 1, false, NULL, NULL);
}
