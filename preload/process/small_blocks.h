/* Samples the blocks that tarn leaves to another allocator. It puts functions of its own in the
 * table of process/fast_path.h, so a process that does not record pays nothing. One call at a
 * time. */
#pragma once

#include <stdbool.h>

/* Once that table is final, and the recorder and the sampler have started. */
void small_blocks_sample(bool is_from_start);
void small_blocks_stop_sampling(void);

/* Called after each sample of a recording that began late, with NULL. While a probe is wanted, it
 * is also called before each small malloc and calloc, with their caller. */
extern void (*small_blocks_attend)(const void *caller);
void small_blocks_probe(bool is_wanted);
