/* A process as a member of its store. Nothing that the store says is trusted: a file is used only
 * if it is sealed, and the caller compares its bytes. For one thread at a time. */
#pragma once

#include "format/share.h"
#include "os/sys.h"

struct member {
    const char *folder;              /* of --share-dir, or NULL */
    const struct share_board *board; /* its mapping is the membership, which a fork passes on */
    uint64_t seed;
    uint64_t number; /* 0 in a forked child, until it has joined by itself */
    int socket;      /* or -1 */
};

/* These connect if need be. On failure they set errno; to EAGAIN if the store is only slow. */
bool member_join(struct member *member);

/* Sends SHARE_OFFER or SHARE_COPY, and returns the answer's kind, or SHARE_REFUSED. The file of a
 * SHARE_COPY is in `*file` both ways, and the one that is sent is closed. */
enum share_kind member_ask(struct member *member, enum share_kind kind, struct share_key key,
                           int *file);

void member_hang_up(struct member *member);

/* Changes when the store gets a copy of this content, and seldom otherwise. */
static inline uint16_t member_news(const struct member *member, uint64_t digest)
{
    return LOAD(member->board->news[digest % SHARE_BOARD_LENGTH]);
}
