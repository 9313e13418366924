#include "passes/account/arenas.h"

#include <math.h>
#include <string.h>

#include "passes/account/segments.h"

/* A runtime gives its level in a domain of its own name. */
static const struct allocator_level *last_level(const struct holdings *holdings, uint64_t time)
{
    for (size_t place = holdings->levels.count; place-- != 0;) {
        const struct allocator_level *level = &holdings->levels.items[place];
        if (level->source.kind == DOMAIN_ARENA && level->time <= time)
            return level;
    }
    return NULL;
}

struct idle_arena arenas_find_idle(const struct lineage *lineage,
                                   const struct process_reading *process)
{
    const struct allocator_level *level =
        lineage->own != NULL ? last_level(&lineage->own->holdings, process->time) : NULL;
    struct idle_arena arena = {0};
    if (level == NULL)
        return arena;
    double size = 0;
    double resident = 0;
    for (size_t index = 0; index < lineage->all.count; index++) {
        const struct held *held = &lineage->all.items[index];
        const struct holding *block = held->holding;
        const char *runtime = block->site->arena;
        if (!is_block_of(held, runtime) || strcmp(runtime, level->source.name) != 0)
            continue;
        struct charge charge = charge_of(process, block->address, block->address + block->size);
        arena.runtime = runtime;
        size += (double)block->size;
        resident += charge_total(charge);
    }
    if (resident > 0)
        arena.share = fmin(fmax((double)level->idle - (size - resident), 0) / resident, 1);
    return arena;
}
