/* Sends any messages and files to the store of --share, which runs in a thread. Each gets an
 * answer, and a copy that comes back is sealed and of the size that was asked for.
 *
 * Four bytes choose a message: its kind, its member, its key, and its file. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/share.h"
#include "fuzz.h"
#include "share/store.h"

static int listener = -1;
static int client;
static uint64_t seed;

static void *serve(void *unused)
{
    store_serve(listener);
    return unused;
}

/* Consumes the file, and returns the answer's. */
static int ask(struct share_message *message, int file)
{
    int received;
    REQUIRE(share_send(client, message, file));
    while (!share_receive(client, message, &received))
        REQUIRE(errno == EINTR); /* libFuzzer's timer */
    close(file);
    return received;
}

static void start(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    pthread_t thread;
    listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    client = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    /* Given no name, the kernel chooses one, so no real store is met. */
    REQUIRE(bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    REQUIRE(listen(listener, 1) == 0 && connect(client, (struct sockaddr *)&address, size) == 0);
    REQUIRE(pthread_create(&thread, NULL, serve, NULL) == 0);
    /* The board stays open, which makes this member 1. */
    int board = ask(&(struct share_message){.kind = SHARE_JOIN}, -1);
    REQUIRE(read(board, &seed, sizeof seed) == sizeof seed);
}

/* Three bits are its seals, and the rest its size. */
static int file_of(uint8_t choice)
{
    int file = choice != 0 ? memfd_create("fuzz", MFD_ALLOW_SEALING) : -1;
    REQUIRE(file < 0 || (ftruncate(file, choice >> 3 & 3) == 0 &&
                         fcntl(file, F_ADD_SEALS, (choice & 7) * F_SEAL_SHRINK) == 0));
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (listener < 0)
        start();
    for (size = min_size(size, 64); size >= 4; data += 4, size -= 4) {
        struct share_key key = {(uint64_t)(int8_t)(data[2] & 0xf0), data[2] & 3};
        struct share_message message = {data[0] & 7, seed + (data[0] >> 7),
                                        (uint64_t)(int8_t)data[1], key};
        int file = ask(&message, file_of(data[3]));
        REQUIRE(message.kind <= SHARE_REFUSED);
        REQUIRE(message.kind == SHARE_COPY ? share_is_sealed(file, key.size, SHARE_COPY_SEALS)
                                           : (file >= 0) == (message.kind == SHARE_JOIN));
        close(file);
    }
    return 0;
}
