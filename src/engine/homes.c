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

void homes_lend(struct homes *homes, size_t offset, size_t size, unsigned node, homes_drop *drop,
                void *context)
{
    for (size_t at = align_up(offset, HOMES_CHUNK); at + HOMES_CHUNK <= offset + size;
         at += HOMES_CHUNK) {
        if (moves_to(&homes->chunks[at / HOMES_CHUNK % COUNT_OF(homes->chunks)], node))
            drop(context, at, HOMES_CHUNK);
    }
}
