/* Finds the idle part of a runtime's arena. Its blocks are known by their sites, and the runtime
 * tells how many of their bytes are free, but not which. Bytes in use are taken to be resident. */
#pragma once

#include "passes/account/lineage.h"

struct idle_arena {
    const char *runtime; /* as in the `arena` of its sites; NULL if none gave a figure */
    double share;        /* of what the process is charged for its own blocks */
};

struct idle_arena arenas_find_idle(const struct lineage *lineage,
                                   const struct process_reading *process);

static inline bool is_block_of(const struct held *held, const char *runtime)
{
    return runtime != NULL && held->generation == 0 &&
           held->holding->source.kind == DOMAIN_BUFFERS && held->holding->site->arena == runtime;
}
