/* What is known of each chunk of the workspace. A chunk is one huge page, or else 2 MiB.
 *
 * A huge page is resident as a whole, however little of it is used. So fresh memory gets small
 * pages, and a chunk is promoted to a huge page only once the program has written nearly all of it.
 * Promotion then adds at most a 32nd of the chunk, whatever the program does.
 *
 * Beyond 64 GiB, chunks share entries. That can only delay a promotion, or keep a free chunk from
 * being seen as free. */
#pragma once

#include "os/sys.h"

#define CHUNK_TABLE_LENGTH 32768
#define CHUNK_UNTOUCHED_SHARE 32
#define CHUNK_MOST_BACKOFF 12

/* It starts zeroed. */
struct chunk_state {
    uint32_t lent;   /* pages; written under the heap's lock, which also guards the next two */
    uint16_t wait;   /* loans to let pass before it is looked at again */
    uint8_t backoff; /* doubles the wait each time */

    /* Atomic. One is kept as it is until it is free if the program wants no huge pages there, or
     * if a fork has shared it: promotion would give each process its own copy. */
    enum __attribute__((packed)) {
        CHUNK_SMALL,
        CHUNK_HUGE,
        CHUNK_KEPT
    } pages;
};

/* Whether to look at a chunk that is being lent again. A look is a system call, so one that is
 * never filled is looked at ever more seldom. */
static inline bool chunk_is_due(struct chunk_state *chunk)
{
    if (LOAD(chunk->pages) != CHUNK_SMALL || chunk->wait-- != 0)
        return false;
    chunk->wait = (uint16_t)((1U << chunk->backoff) - 1);
    if (chunk->backoff < CHUNK_MOST_BACKOFF)
        chunk->backoff++;
    return true;
}
