#include "share/state.h"

struct sharing sharing;

struct piece sharing_fetch(size_t index)
{
    heap_lock(sharing.heap);
    struct piece piece = sharing.pieces.all[index];
    heap_unlock(sharing.heap);
    return piece;
}

bool sharing_store(size_t index, struct piece *piece)
{
    heap_lock(sharing.heap);
    struct piece *stored = &sharing.pieces.all[index];
    bool is_stored = stored->version == piece->version;
    /* A digest that comes this late may be that of a request's data. */
    bool is_late =
        !LOAD(sharing.is_loading) && (piece->state == PIECE_NEW || stored->state == PIECE_NEW ||
                                      piece->digest != stored->digest);
    if (is_stored && (is_late || piece->state == PIECE_RETIRED)) {
        pieces_retire(&sharing.pieces, stored, false);
        is_stored = false;
    } else if (is_stored) {
        piece->version = ++sharing.pieces.versions;
        piece->next = stored->next;
        *stored = *piece;
    }
    heap_unlock(sharing.heap);
    return is_stored;
}
