#include "engine/numa.h"

#define NODE_BITS 12

/* Nodes are numbered from 1 here. */
union placement {
    struct {
        uint32_t node : NODE_BITS;
        uint32_t visitor : NODE_BITS;
        uint32_t visits : 8; /* in a row */
    };
    uint32_t word;
};

static uint32_t *entry_at(struct numa *numa, size_t offset)
{
    return &numa->chunks[offset / NUMA_CHUNK % COUNT_OF(numa->chunks)];
}

bool numa_lend(struct numa *numa, size_t offset, unsigned node)
{
    union placement before = {.word = __atomic_load_n(entry_at(numa, offset), __ATOMIC_RELAXED)};
    union placement here = {.word = 0};
    here.node = (node + 1) & ((1U << NODE_BITS) - 1);
    union placement after = before;
    after.visitor = here.node;
    after.visits = (uint8_t)(before.visitor == here.node ? before.visits + 1 : 1);

    bool is_remote = before.node != 0 && before.node != here.node;
    bool drops = is_remote && after.visits >= NUMA_PATIENCE;
    if (drops || !is_remote)
        after = here;
    if (after.word != before.word)
        __atomic_store_n(entry_at(numa, offset), after.word, __ATOMIC_RELAXED);
    return drops;
}

void numa_move(struct numa *numa, size_t to, size_t from, size_t size)
{
    for (size_t at = 0; at < size; at += NUMA_CHUNK) {
        uint32_t word = __atomic_exchange_n(entry_at(numa, from + at), 0, __ATOMIC_RELAXED);
        __atomic_store_n(entry_at(numa, to + at), word, __ATOMIC_RELAXED);
    }
}
