/* pymalloc's own figures, read from the headers of its pools. CPython only prints them, and not
 * while its allocator is wrapped. The arenas are known from the calls that map and unmap them.
 *
 * It takes no lock. An interpreter with a GIL of its own may change its pools meanwhile, which
 * makes the sum slightly stale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PYMALLOC_ALIGNMENT 16
#define PYMALLOC_LARGEST 512

/* `mapper` is where the interpreter calls mmap for an arena. */
void pymalloc_watch(const void *mapper);

void pymalloc_after_map(const void *data, size_t size, const void *caller);
void pymalloc_before_unmap(const void *data, size_t size);

/* As a level_meter's. `idle` is the rest of the pools that have ever been used. */
bool pymalloc_measure(uint64_t *used, uint64_t *idle);
