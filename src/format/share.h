/* What the workers of `tarn run --share` and their store say to each other.
 *
 * A worker connects to a Unix socket, and each message gets one answer. Both sides refuse a peer of
 * another user. A worker keeps no descriptor: it maps the files that it is sent, and the lock that
 * the store has taken on each of them lasts exactly as long as some mapping of it does.
 *
 * These are raw system calls, so the interposer can use them. They set errno. */
#pragma once

#include <fcntl.h>
#include <sys/un.h>

#include "base/arith.h"

#define SHARE_COPY_NAME "tarn-share"
#define SHARE_COPY_PATH "/memfd:" SHARE_COPY_NAME " (deleted)" /* as /proc/PID/maps shows it */
#define SHARE_COPY_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)
#define SHARE_BOARD_LENGTH 16376

enum share_kind {
    SHARE_JOIN,  /* may bring a pidfd, whose process keeps the store too; answered with the board */
    SHARE_OFFER, /* the worker holds this content; answered with one of the next three */
    SHARE_WAIT,  /* nobody else does */
    SHARE_MAKE,  /* another worker does too */
    SHARE_COPY,  /* brings a sealed copy, either way; the store answers with the one to use */
    SHARE_REFUSED
};

struct share_key {
    uint64_t digest;
    uint64_t size;
};

struct share_message {
    uint64_t kind;
    uint64_t seed;   /* the board's, which tells a store from its successor */
    uint64_t member; /* from the answer to SHARE_JOIN */
    struct share_key key;
};

/* The store writes it, and the workers map it. */
struct share_board {
    uint64_t seed;                     /* of the digests */
    uint16_t news[SHARE_BOARD_LENGTH]; /* by digest: changes when a copy is added */
};

/* The store's socket: in `folder`, or in the abstract namespace if that is NULL. Returns the length
 * of the address, or 0 if the path is too long. */
unsigned share_address(struct sockaddr_un *address, const char *folder);

/* Returns -1 on failure; errno is EPERM if the store is another user's. No use of the socket waits
 * longer than `patience`. */
int share_connect(const char *folder, uint64_t patience);

bool share_peer_is_own(int socket);

/* `file` is -1 for none. */
bool share_send(int socket, const struct share_message *message, int file);
bool share_receive(int socket, struct share_message *message, int *file);

/* Whether it is of this size, and has these seals. */
bool share_is_sealed(int file, uint64_t size, int seals);
