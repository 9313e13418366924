/* Usage: share_stress SEED SECONDS [LEAST_EXCHANGES], under tarn run --share.
 *
 * Workers hold buffers with the same contents, and race writes, read() calls, frees, reallocs,
 * forks and blocking calls against their exchange, while this process kills workers. Every write is
 * taken back soon, so that the contents keep matching and exchanges fall in the midst of the
 * writes. A write that is lost, or that another process sees, fails a check. */
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "sharing.h"

#define WORKERS 3
#define WRITERS 2
#define SLOTS 24
#define CONTENTS 40
#define STREAM_BLOCK (96 * KiB)

static struct totals {
    uint64_t exchanges, writes, reads, checked_bytes, forks, kills, streamed_bytes, waits;
} * totals;

#define COUNT_UP(field, amount) __atomic_add_fetch(&totals->field, amount, __ATOMIC_RELAXED)

struct slot {
    uint64_t *words;
    uint64_t content;
    uint64_t ends_at; /* in milliseconds */
    size_t changed;   /* the word that holds `other` for now, plus 1 */
    uint64_t other;
};

struct writer {
    uint64_t random;
    int pipe[2];
    struct slot slots[SLOTS];
};

static uint64_t next(uint64_t *random)
{
    *random += 0x9e3779b97f4a7c15;
    uint64_t value = (*random ^ *random >> 31) * 0xd6e8feb86659fd93;
    return value ^ value >> 32;
}

static uint64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* From one page short of the threshold's double to two pieces. */
static size_t size_of(uint64_t content)
{
    return content == 0 ? 9 * MiB + 24 : 124 * KiB + content * content * 808;
}

static void write_word(struct writer *writer, uint64_t *word, uint64_t value)
{
    if (next(&writer->random) % 8 != 0) {
        *(volatile uint64_t *)word = value;
        return;
    }
    CHECK(write(writer->pipe[1], &value, sizeof value) == sizeof value);
    CHECK(read(writer->pipe[0], word, sizeof *word) == sizeof *word);
    COUNT_UP(reads, 1);
}

static void take_back(struct writer *writer, struct slot *slot)
{
    if (slot->changed == 0)
        return;
    size_t index = slot->changed - 1;
    CHECK(slot->words[index] == slot->other);
    write_word(writer, &slot->words[index], word_of(slot->content, index));
    slot->changed = 0;
}

/* A buffer differs from its content for a quarter of the time, and often starts or ceases to. */
static void visit(struct writer *writer, struct slot *slot)
{
    take_back(writer, slot);
    size_t index = next(&writer->random) % (size_of(slot->content) / sizeof(uint64_t));
    CHECK(slot->words[index] == word_of(slot->content, index));
    if (next(&writer->random) % 4 != 0)
        return;
    slot->changed = index + 1;
    slot->other = next(&writer->random);
    write_word(writer, &slot->words[index], slot->other);
    COUNT_UP(writes, 2);
}

static void check_slot(const struct slot *slot)
{
    CHECK(has_content(slot->words, size_of(slot->content), slot->content));
    COUNT_UP(checked_bytes, size_of(slot->content));
}

/* The child's writes must not reach its parent, nor the store. */
static void fork_and_scribble(struct writer *writer, const struct slot *slot)
{
    pid_t child = fork_child();
    if (child == 0) {
        size_t size = size_of(slot->content);
        check_slot(slot);
        memset(slot->words, 0xee, size / 2);
        free(slot->words);
        check_and_free(calloc(size, 1), size, 0);
        _exit(0);
    }
    CHECK(reap(child) == 0);
    COUNT_UP(forks, 1);
    if (next(&writer->random) % 4 == 0) {
        CHECK(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, NULL) == 0);
        CHECK(reap(child) == 0);
    }
}

static void end_slot(struct writer *writer, struct slot *slot)
{
    size_t size = size_of(slot->content);
    char *bytes = (char *)slot->words;
    take_back(writer, slot);
    check_slot(slot);
    COUNT_UP(exchanges, viewed(bytes, size) != 0);
    uint64_t choice = next(&writer->random) % 16;
    if (choice == 0) {
        fork_and_scribble(writer, slot);
        check_slot(slot);
    } else if (choice <= 4) {
        size_t new_size = choice <= 2 ? size / 3 * 2 : size * 2;
        bytes = realloc(bytes, new_size);
        CHECK(has_content((uint64_t *)bytes, new_size < size ? new_size : size, slot->content));
    } else if (choice == 5) {
        char *page = bytes + 2 * PAGE - (uintptr_t)bytes % PAGE;
        CHECK(madvise(page, 4 * PAGE, MADV_DONTNEED) == 0 && holds(page, 4 * PAGE, 0));
        CHECK(has_content(slot->words, (size_t)(page - bytes), slot->content));
    } else if (choice == 6) {
        check_and_free(fill(bytes, size, 0x77), size, 0x77);
        bytes = NULL;
    }
    free(bytes);
}

static void fill_slot(struct writer *writer, struct slot *slot)
{
    slot->content = next(&writer->random) % CONTENTS;
    size_t size = size_of(slot->content);
    bool is_zeroed = next(&writer->random) % 2 == 0;
    slot->words = is_zeroed ? calloc(size, 1) : malloc(size);
    CHECK(!is_zeroed || holds(slot->words, size, 0));
    write_content(slot->words, size, slot->content);
    slot->ends_at = milliseconds() + 300 + next(&writer->random) % 900;
}

static _Noreturn void *write_for_ever(void *argument)
{
    struct writer *writer = argument;
    CHECK(pipe(writer->pipe) == 0);
    for (size_t index = 0; index < SLOTS; index++)
        fill_slot(writer, &writer->slots[index]);
    for (;;) {
        struct slot *slot = &writer->slots[next(&writer->random) % SLOTS];
        for (size_t index = 0; index < SLOTS; index++)
            visit(writer, &writer->slots[index]);
        /* A thread that wakes takes the processor from whoever is comparing. */
        usleep(100);
        if (milliseconds() >= slot->ends_at) {
            end_slot(writer, slot);
            fill_slot(writer, slot);
        }
    }
}

/* No call of the next three may be cut short. Their memory is none of tarn's. */
static _Noreturn void *send_for_ever(void *argument)
{
    int socket = *(int *)argument;
    char *block = map(STREAM_BLOCK);
    for (uint64_t round = 0;; round++) {
        write_content((uint64_t *)block, STREAM_BLOCK, round);
        struct iovec parts[] = {{block, 1000}, {block + 1000, STREAM_BLOCK - 1000}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        CHECK((round % 3 == 0   ? write(socket, block, STREAM_BLOCK)
               : round % 3 == 1 ? writev(socket, parts, 2)
                                : sendmsg(socket, &message, 0)) == STREAM_BLOCK);
    }
}

static _Noreturn void *receive_for_ever(void *argument)
{
    int socket = *(int *)argument;
    char *block = map(STREAM_BLOCK);
    for (uint64_t round = 0;; round++) {
        CHECK(recv(socket, block, 5000, MSG_WAITALL) == 5000);
        usleep(5000);
        CHECK(recv(socket, block + 5000, STREAM_BLOCK - 5000, MSG_WAITALL) == STREAM_BLOCK - 5000);
        CHECK(has_content((uint64_t *)block, STREAM_BLOCK, round));
        COUNT_UP(streamed_bytes, STREAM_BLOCK);
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* Threads come and go meanwhile. */
static void wait_for_ever(void)
{
    int set = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    for (struct epoll_event event;; COUNT_UP(waits, 2)) {
        CHECK(epoll_wait(set, &event, 1, 3) == 0);
        CHECK(sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 2000000}) < 0 &&
              errno == EAGAIN);
        join(start_thread(do_nothing, NULL));
    }
}

static pid_t start_worker(uint64_t seed)
{
    pid_t worker = fork_child();
    if (worker != 0)
        return worker;
    static struct writer writers[WRITERS];
    static int sockets[2];
    int room = 16 * KiB;
    /* Even without tarn, it interrupts another thread if it comes during posix_spawn. */
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    CHECK(sigprocmask(SIG_BLOCK, &child_ended, NULL) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0);
    start_thread(send_for_ever, &sockets[0]);
    start_thread(receive_for_ever, &sockets[1]);
    for (size_t index = 0; index < WRITERS; index++) {
        writers[index].random = next(&seed);
        start_thread(write_for_ever, &writers[index]);
    }
    wait_for_ever();
    return 0;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    uint64_t random = strtoull(argv[1], NULL, 10);
    uint64_t end = milliseconds() + strtoull(argv[2], NULL, 10) * 1000;
    uint64_t least = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(totals != MAP_FAILED);
    pid_t workers[WORKERS];
    for (size_t index = 0; index < WORKERS; index++)
        workers[index] = start_worker(next(&random));

    /* On a slow machine it goes on until it has seen enough. */
    while (milliseconds() < end || (totals->exchanges < least && milliseconds() < end + 40000)) {
        usleep(100000);
        CHECK(waitpid(-1, NULL, WNOHANG) == 0);
        if (next(&random) % 20 == 0) {
            pid_t *worker = &workers[next(&random) % WORKERS];
            CHECK(kill(*worker, SIGKILL) == 0 && reap(*worker) == 128 + SIGKILL);
            *worker = start_worker(next(&random));
            totals->kills++;
        }
    }
    for (size_t index = 0; index < WORKERS; index++)
        CHECK(kill(workers[index], SIGKILL) == 0 && reap(workers[index]) == 128 + SIGKILL);
    printf("%lu buffers exchanged, %lu writes, %lu reads, %lu forks, %lu kills, %lu waits, "
           "%lu MiB streamed, %lu MiB checked\n",
           totals->exchanges, totals->writes, totals->reads, totals->forks, totals->kills,
           totals->waits, totals->streamed_bytes / MiB, totals->checked_bytes / MiB);
    CHECK(totals->exchanges >= least);
}
