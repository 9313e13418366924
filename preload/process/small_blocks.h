/* Samples the blocks that tarn leaves to another allocator. It puts functions of its own in the
 * tables of process/fast_path.h, so a process that does not record pays nothing. */
#pragma once

/* Once those tables are final, and the recorder and the sampler have started. */
void small_blocks_sample(void);
