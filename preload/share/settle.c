#include "share/settle.h"

#include "share/content.h"

#define SETTLING_TIME (300 * NS_PER_MS)
#define SHORTEST_WAIT (50 * NS_PER_MS)
#define MOST_BACKOFF 6
#define UNOWNED_SHARE 16

/* A copy of pages that are untouched, or that a fork shares already, would only add memory. */
static bool is_owned(const struct piece *piece)
{
    return piece->may_have_view || sharing.heap->vm.region.hooks->owned(piece->data, piece->size) >=
                                       piece->size - piece->size / UNOWNED_SHARE;
}

static bool wants_digest(const struct piece *piece, uint64_t now, bool at_once)
{
    if (piece->digested_at < piece->changed_at)
        return at_once || now - piece->changed_at >= SETTLING_TIME ||
               (now != piece->changed_at && LOAD(sharing.heap->pressure.is_tight));
    /* A sample misses small changes, so what matches nothing is read again, ever more seldom. */
    return !at_once && piece->state != PIECE_SHARED &&
           now - piece->digested_at > piece->digested_at - piece->changed_at + NS_PER_SECOND;
}

bool settle_look(size_t index, struct piece *piece, bool at_once)
{
    uint64_t now = sys_now();
    bool is_ready = is_owned(piece);
    uint64_t sample = is_ready ? content_sample(piece->data, piece->size) : 0;
    if (sample != piece->sample || piece->changed_at == 0) {
        piece->state = PIECE_NEW;
        piece->sample = sample;
        piece->changed_at = now;
        piece->backoff = 0;
    }
    if (is_ready && LOAD(sharing.is_loading) && wants_digest(piece, now, at_once)) {
        bool is_read =
            content_digest(piece->data, piece->size, sharing.member.seed, &piece->digest);
        piece->state = is_read ? PIECE_DIGESTED : PIECE_NEW;
        piece->digested_at = now;
    }
    piece->due_at = now + (SHORTEST_WAIT << piece->backoff);
    if (piece->backoff < MOST_BACKOFF)
        piece->backoff++;
    return sharing_store(index, piece);
}
