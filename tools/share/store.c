#include "share/store.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "format/share.h"
#include "util/memory.h"

#define SWEEP_PAUSE_MS 100
#define ENTRIES_PER_MS_OF_PAUSE 10
#define MOST_ENTRIES 262144

/* A process is no member from its exec until tarn has started in it. */
#define GRACE NS_PER_SECOND

/* An offer, or from the second one on a copy. */
struct entry {
    struct share_key key;
    uint64_t offerer;
    int copy; /* or -1 */
    UT_hash_handle hh;
};

struct store {
    int board_file; /* each member holds a lock on the byte of its number */
    struct share_board *board;
    uint64_t members;
    struct entry *entries;

    /* The listener, then connections, and the pidfds of commands, which ask for POLLRDNORM. */
    ARRAY(struct pollfd) watched;
};

static void watch(struct store *store, int file, short events)
{
    *ARRAY_PUSH(store->watched) = (struct pollfd){.fd = file, .events = events};
}

/* A description of its own, and so a lock of its own. */
static int reopen(int file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Member 0 stands for any. */
static struct flock lock_of(uint64_t member, short type)
{
    return (struct flock){.l_type = type, .l_start = (off_t)member, .l_len = member != 0};
}

static int lend(int file, uint64_t member)
{
    int lent = reopen(file);
    struct flock lock = lock_of(member, F_RDLCK);
    if (lent < 0 || fcntl(lent, F_OFD_SETLK, &lock) == 0)
        return lent;
    close(lent);
    return -1;
}

static bool is_lent(int file, uint64_t member)
{
    struct flock lock = lock_of(member, F_WRLCK);
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static struct entry *find_or_add(struct store *store, const struct share_message *message)
{
    struct entry *entry;
    HASH_FIND(hh, store->entries, &message->key, sizeof message->key, entry);
    if (entry != NULL || HASH_COUNT(store->entries) >= MOST_ENTRIES)
        return entry;
    entry = must_alloc(1, sizeof *entry);
    *entry = (struct entry){message->key, message->member, .copy = -1};
    HASH_ADD(hh, store->entries, key, sizeof entry->key, entry);
    if (!HASH_ADDED(entry))
        out_of_memory();
    return entry;
}

/* Turns the message into its answer, and returns the file to send along. It may take `*file`. */
static int answer(struct store *store, struct share_message *message, int *file)
{
    uint64_t kind = message->kind;
    if (kind == SHARE_JOIN) {
        if (*file >= 0)
            watch(store, *file, POLLRDNORM);
        *file = -1;
        message->member = ++store->members;
        return lend(store->board_file, message->member);
    }
    message->kind = SHARE_REFUSED;
    struct entry *entry = message->seed == store->board->seed ? find_or_add(store, message) : NULL;
    if (entry == NULL)
        return -1;
    if (kind == SHARE_COPY && entry->copy < 0 &&
        share_is_sealed(*file, entry->key.size, SHARE_COPY_SEALS)) {
        entry->copy = *file;
        *file = -1;
        store->board->news[entry->key.digest % SHARE_BOARD_LENGTH]++;
    }
    if (entry->copy >= 0) {
        message->kind = SHARE_COPY;
        return lend(entry->copy, 0);
    }
    if (!is_lent(store->board_file, entry->offerer))
        entry->offerer = message->member;
    if (kind == SHARE_OFFER)
        message->kind = entry->offerer == message->member ? SHARE_WAIT : SHARE_MAKE;
    return -1;
}

static bool serve_message(struct store *store, int socket)
{
    struct share_message message;
    int received;
    if (!share_receive(socket, &message, &received))
        return false;
    int sent = answer(store, &message, &received);
    bool is_sent = share_send(socket, &message, sent);
    if (received >= 0)
        close(received);
    if (sent >= 0)
        close(sent);
    return is_sent;
}

static void admit(struct store *store, int listener)
{
    int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    if (socket < 0)
        usleep(SWEEP_PAUSE_MS * 1000); /* out of descriptors, until a sweep frees some */
    else if (share_peer_is_own(socket))
        watch(store, socket, POLLIN);
    else
        close(socket);
}

static void serve_ready(struct store *store, int pause)
{
    if (poll(store->watched.items, store->watched.count, pause) <= 0)
        return;
    for (size_t index = store->watched.count; --index != 0;) {
        struct pollfd ready = store->watched.items[index];
        if (ready.revents == 0 || (ready.events == POLLIN && serve_message(store, ready.fd)))
            continue;
        close(ready.fd);
        store->watched.items[index] = store->watched.items[--store->watched.count];
    }
    if (store->watched.items[0].revents != 0)
        admit(store, store->watched.items[0].fd);
}

/* Drops the copies that nobody maps, and the offers of those who have gone. */
static void sweep(struct store *store)
{
    struct entry *entry;
    struct entry *next;
    HASH_ITER (hh, store->entries, entry, next) {
        if (entry->copy >= 0 ? is_lent(entry->copy, 0) : is_lent(store->board_file, entry->offerer))
            continue;
        if (entry->copy >= 0)
            close(entry->copy);
        HASH_DEL(store->entries, entry); /* NOLINT(clang-analyzer-unix.Malloc) */
        free(entry);
    }
}

static bool make_board(struct store *store)
{
    int file = store->board_file = memfd_create("tarn-board", MFD_ALLOW_SEALING);
    if (file < 0 || ftruncate(file, sizeof *store->board) != 0)
        return false;
    store->board = mmap(NULL, sizeof *store->board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return store->board != MAP_FAILED &&
           getentropy(&store->board->seed, sizeof store->board->seed) == 0 &&
           fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE) == 0;
}

void store_serve(int listener)
{
    struct store store = {0};
    if (!make_board(&store))
        return;
    watch(&store, listener, POLLIN);
    uint64_t swept = clock_now();
    for (uint64_t needed = swept; swept - needed < GRACE;) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
        unsigned pause = SWEEP_PAUSE_MS + HASH_COUNT(store.entries) / ENTRIES_PER_MS_OF_PAUSE;
        serve_ready(&store, (int)pause);
        if (clock_now() - swept < pause * NS_PER_MS)
            continue;
        sweep(&store);
        swept = clock_now();
        if (store.watched.count > 1 || is_lent(store.board_file, 0))
            needed = swept;
    }
    free(store.watched.items);
}
