#include "share/member.h"

#include <errno.h>
#include <sys/mman.h>

#define PATIENCE (500 * NS_PER_MS)

void member_hang_up(struct member *member)
{
    if (member->socket >= 0)
        sys_close(member->socket);
    member->socket = -1;
}

static bool converse(struct member *member, struct share_message *message, int *file)
{
    int sent = *file;
    *file = -1;
    if (member->socket < 0)
        member->socket = share_connect(member->folder, PATIENCE);
    bool is_answered = member->socket >= 0 && share_send(member->socket, message, sent) &&
                       share_receive(member->socket, message, file);
    if (sent >= 0)
        sys_close(sent);
    if (!is_answered)
        member_hang_up(member);
    return is_answered;
}

bool member_join(struct member *member)
{
    struct share_message message = {.kind = SHARE_JOIN};
    int file = -1;
    if (!converse(member, &message, &file))
        return false;
    const struct share_board *board =
        share_is_sealed(file, sizeof *board, F_SEAL_SHRINK)
            ? sys_mmap(NULL, sizeof *board, PROT_READ, MAP_SHARED, file, 0)
            : NULL;
    if (file >= 0)
        sys_close(file);
    errno = EPROTO;
    if (board == NULL)
        return false;
    /* A child keeps its parent's seed, so a later store refuses it. */
    if (member->board == NULL)
        member->seed = board->seed;
    else
        sys_unmap((void *)(uintptr_t)member->board, sizeof *board);
    member->board = board;
    member->number = message.member;
    return true;
}

enum share_kind member_ask(struct member *member, enum share_kind kind, struct share_key key,
                           int *file)
{
    struct share_message message = {kind, member->seed, member->number, key};
    if (!converse(member, &message, file))
        return SHARE_REFUSED;
    if (message.kind == SHARE_COPY && share_is_sealed(*file, key.size, SHARE_COPY_SEALS))
        return SHARE_COPY;
    if (*file >= 0)
        sys_close(*file);
    *file = -1;
    errno = EPROTO;
    return message.kind == SHARE_WAIT || message.kind == SHARE_MAKE ? (enum share_kind)message.kind
                                                                    : SHARE_REFUSED;
}
