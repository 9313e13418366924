#include "share/pieces.h"

#define SMALLEST_WITHOUT_HEAD 256 /* pages */

static uint16_t *bucket_of(struct pieces *pieces, const void *buffer)
{
    return &pieces->buckets[spread((uintptr_t)buffer, PIECE_BUCKET_BITS)];
}

bool pieces_add(struct pieces *pieces, char *buffer, size_t size, size_t page_size)
{
    size_t end = align_down(size, page_size);
    uint16_t *bucket = bucket_of(pieces, buffer);
    for (size_t at = end >= SMALLEST_WITHOUT_HEAD * page_size ? page_size : 0; at < end;
         at += PIECE_SIZE) {
        if (pieces->count == MOST_PIECES)
            return false;
        uint16_t number = pieces->unused != 0 ? pieces->unused : (uint16_t)++pieces->end;
        struct piece *piece = &pieces->all[number - 1];
        pieces->unused = piece->next;
        *piece = (struct piece){.buffer = buffer,
                                .data = buffer + at,
                                .size = min_size(PIECE_SIZE, end - at),
                                .version = ++pieces->versions,
                                .state = PIECE_NEW,
                                .next = *bucket};
        *bucket = number;
        pieces->count++;
        pieces->bytes += piece->size;
    }
    return true;
}

struct piece *pieces_next_of(struct pieces *pieces, const void *buffer,
                             const struct piece *previous)
{
    uint16_t number = previous != NULL ? previous->next : *bucket_of(pieces, buffer);
    while (number != 0 && pieces->all[number - 1].buffer != buffer)
        number = pieces->all[number - 1].next;
    return number != 0 ? &pieces->all[number - 1] : NULL;
}

void pieces_retire(struct pieces *pieces, struct piece *piece, bool has_ended_view)
{
    if (piece->may_have_view && !has_ended_view) {
        piece->state = PIECE_RETIRED;
        piece->version = ++pieces->versions;
        return;
    }
    pieces->bytes -= piece->size;
    uint16_t number = (uint16_t)(piece - pieces->all + 1);
    uint16_t *link = bucket_of(pieces, piece->buffer);
    while (*link != number)
        link = &pieces->all[*link - 1].next;
    *link = piece->next;
    *piece = (struct piece){.next = pieces->unused};
    pieces->unused = number;
    pieces->count--;
}

void pieces_retire_all(struct pieces *pieces)
{
    for (size_t index = 0; index < pieces->end; index++) {
        if (piece_is_active(&pieces->all[index]))
            pieces_retire(pieces, &pieces->all[index], false);
    }
}
