/* The pieces of the buffers that may be shared. A piece is what one digest, one copy and one view
 * cover. It leaves out a buffer's last, partial page, which holds what some earlier buffer left,
 * and the first page of a big one, where a header with addresses would spoil the match. Takes no
 * lock. */
#pragma once

#include "base/arith.h"

/* Making a copy raises the peak by this much, and comparing it stops the program for 2 ms. */
#define PIECE_SIZE (8 * MIB)
#define MOST_PIECES 12288
#define PIECE_BUCKET_BITS 12

enum piece_state {
    PIECE_UNUSED,
    PIECE_NEW,      /* it has no digest */
    PIECE_DIGESTED, /* and is to be offered */
    PIECE_OFFERED,  /* and waits for news */
    PIECE_SHARED,
    PIECE_RETIRED /* it is never exchanged again, but has a view to end */
};

struct piece {
    const void *buffer;
    char *data;
    size_t size;
    uint64_t version; /* a decision about an older one is void */
    enum piece_state state;
    bool may_have_view;
    uint16_t news; /* the store's, as of the offer */
    uint16_t next; /* in its bucket, or among the unused; an index plus 1 */
    uint8_t backoff;
    uint64_t sample, digest;
    uint64_t changed_at, digested_at, due_at;
};

/* It starts zeroed. */
struct pieces {
    size_t end; /* none from here on was ever used */
    size_t count;
    size_t bytes;
    uint64_t versions;
    uint16_t unused;
    uint16_t buckets[1 << PIECE_BUCKET_BITS];
    struct piece all[MOST_PIECES];
};

/* Adds as many as there is room for, and tells whether that is all. */
bool pieces_add(struct pieces *pieces, char *buffer, size_t size, size_t page_size);

/* Any piece of this buffer after `previous`, or after NULL the first. */
struct piece *pieces_next_of(struct pieces *pieces, const void *buffer,
                             const struct piece *previous);

/* The piece is never exchanged again. It stays listed while it may have a view to end. */
void pieces_retire(struct pieces *pieces, struct piece *piece, bool has_ended_view);
void pieces_retire_all(struct pieces *pieces);

static inline bool piece_is_active(const struct piece *piece)
{
    return piece->state != PIECE_UNUSED && piece->state != PIECE_RETIRED;
}
