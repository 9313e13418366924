#include "engine/homes.h"

#define NODE_BITS 12

/* Nodes are numbered from 1 here. */
union home {
    struct {
        uint32_t node : NODE_BITS;
        uint32_t visitor : NODE_BITS;
        uint32_t visits : 8; /* in a row */
    };
    uint32_t word;
};

static bool moves_to(uint32_t *entry, unsigned number)
{
    union home before = {.word = __atomic_load_n(entry, __ATOMIC_RELAXED)};
    union home here = {.word = 0};
    here.node = (number + 1) & ((1U << NODE_BITS) - 1);
    union home after = before;
    after.visitor = here.node;
    after.visits = (uint8_t)(before.visitor == here.node ? before.visits + 1 : 1);

    bool is_away = before.node != 0 && before.node != here.node;
    bool moves = is_away && after.visits >= HOMES_PATIENCE;
    if (moves || !is_away)
        after = here;
    if (after.word != before.word)
        __atomic_store_n(entry, after.word, __ATOMIC_RELAXED);
    return moves;
}

static uint32_t *entry_at(struct homes *homes, size_t offset)
{
    return &homes->chunks[offset / HOMES_CHUNK % COUNT_OF(homes->chunks)];
}

void homes_lend(struct homes *homes, size_t offset, size_t size, unsigned node, homes_drop *drop,
                void *context)
{
    for (size_t at = align_up(offset, HOMES_CHUNK); at + HOMES_CHUNK <= offset + size;
         at += HOMES_CHUNK) {
        if (moves_to(entry_at(homes, at), node))
            drop(context, at, HOMES_CHUNK);
    }
}

void homes_move(struct homes *homes, size_t to, size_t from, size_t size)
{
    for (size_t at = 0; at < size; at += HOMES_CHUNK) {
        uint32_t home = __atomic_exchange_n(entry_at(homes, from + at), 0, __ATOMIC_RELAXED);
        __atomic_store_n(entry_at(homes, to + at), home, __ATOMIC_RELAXED);
    }
}
