/* Usage: sharers SCENARIO, under tarn run --share. A twin process holds the same weights as this
 * one, and checks in the end that it has seen none of this one's writes. */
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "sharing.h"

#include <linux/errqueue.h> /* which needs struct timespec */

#define WEIGHTS (20 * MiB + 100)
#define UNSUPPORTED 77
#define RING_MESSAGE 40 /* IORING_OP_MSG_RING, from Linux 5.18 */

static int to_twin = -1;
static pid_t twin;
static uint64_t salt; /* so that runs that meet at one store do not match */

/* The twin loads each content that it is sent. */
static void start_twin(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    salt = (uint64_t)getpid() << 8;
    twin = fork();
    if (twin != 0) {
        to_twin = ends[1];
        close(ends[0]);
        return;
    }
    close(ends[1]);
    uint64_t contents[16], *loaded[16];
    size_t count = 0;
    for (; read(ends[0], &contents[count], sizeof *contents) > 0; count++)
        loaded[count] = load(WEIGHTS, contents[count]);
    while (count-- != 0)
        CHECK(has_content(loaded[count], WEIGHTS, contents[count]));
    _exit(0);
}

static uint64_t tell_twin(uint64_t content)
{
    content += salt;
    CHECK(write(to_twin, &content, sizeof content) == sizeof content);
    return content;
}

static uint64_t *load_both(uint64_t content)
{
    return load(WEIGHTS, tell_twin(content));
}

static uint64_t *load_shared(uint64_t content)
{
    uint64_t *weights = load_both(content);
    WAIT_UNTIL(is_shared(weights, WEIGHTS));
    return weights;
}

static void lives(void)
{
    size_t before = resident();
    uint64_t *weights = load_shared(1);
    CHECK(has_content(weights, WEIGHTS, salt + 1) && resident() < before + MiB);
    memset(weights + MiB, 0x11, MiB);
    free(weights);
    CHECK(viewed(weights, WEIGHTS) == 0);
    check_and_free(calloc(WEIGHTS, 1), WEIGHTS, 0);

    /* A reload finds the copy that the twin has kept. */
    weights = load(WEIGHTS, salt + 1);
    WAIT_UNTIL(is_shared(weights, WEIGHTS));
    char *page = (char *)weights + 9 * MiB;
    CHECK(madvise(page, MiB, MADV_FREE) == 0 && madvise(page, MiB, MADV_DONTNEED) == 0);
    CHECK(holds(page, MiB, 0) && has_content(weights, 9 * MiB, salt + 1));
    /* So many holes in a big view would use up the process's mappings. */
    size_t views = viewed(weights, WEIGHTS);
    for (char *hole = page + 2 * MiB; hole < page + 3 * MiB; hole += 2 * PAGE)
        CHECK(madvise(hole, PAGE, MADV_DONTNEED) == 0 && holds(hole, PAGE, 0));
    CHECK(viewed(weights, WEIGHTS) == views);
    uint64_t *shrunk = realloc(weights, 5 * MiB);
    CHECK(has_content(shrunk, 5 * MiB, salt + 1) && viewed(weights, WEIGHTS) == 0);
    check_and_free(calloc(WEIGHTS, 1), WEIGHTS, 0);
}

/* Freed buffers fill the caches, and one of them serves the weights. */
static void is_hot(void)
{
    for (int round = 0; round < 20; round++) {
        for (int count = 0; count < 20000; count++)
            free(malloc(WEIGHTS + (size_t)count % 3 * PAGE));
        free(malloc(WEIGHTS));
    }
    free(load_shared(1));
    check_and_free(calloc(WEIGHTS, 1), WEIGHTS, 0);
}

/* As a model that is made with seeded random weights, and then given its own. */
static void overwrites(void)
{
    uint64_t *weights = load_shared(1);
    write_content(weights, WEIGHTS, tell_twin(2));
    size_t written = resident();
    WAIT_UNTIL(resident() + WEIGHTS < written + MiB);
    CHECK(has_content(weights, WEIGHTS, salt + 2));
}

static void accept_one(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(address.sun_path);
    CHECK(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    CHECK(connect(client, (void *)&address, sizeof address) == 0 && accept(server, NULL, NULL) > 0);
}

/* The twin has accepted nothing, and offers all that it holds. Prints what was shared of the data
 * of a request, in a new buffer and in one from before. */
static void serves(void)
{
    uint64_t *input = load(WEIGHTS, salt + 1), *weights = load(WEIGHTS, salt + 2);
    accept_one();
    uint64_t *kept = load_both(3);
    write_content(input, WEIGHTS, tell_twin(4));
    tell_twin(2);
    WAIT_UNTIL(is_shared(weights, WEIGHTS));
    if (getenv("TARN_SHARE_LATE") != NULL) {
        WAIT_UNTIL(is_shared(kept, WEIGHTS) && is_shared(input, WEIGHTS));
    }
    printf("%zu %zu\n", viewed(kept, WEIGHTS) / MiB, viewed(input, WEIGHTS) / MiB);
}

/* The sample of the piece does not cover the word that the request writes. */
static void serves_a_word(void)
{
    uint64_t *input = load(WEIGHTS, salt + 1), *weights = load(WEIGHTS, salt + 2);
    accept_one();
    input[1000] = 0;
    tell_twin(1);
    tell_twin(2);
    WAIT_UNTIL(is_shared(weights, WEIGHTS));
    CHECK(input[1000] == 0 && viewed(input, 2 * PAGE) == 0);
}

/* ---- Blocked calls ---- */

static int sockets[2], pipes[2];
static int calls_begun;

static void *block(void *which)
{
    char *data = map(MiB);
    struct iovec parts[] = {{data, 100}, {data + 100, MiB - 100}};
    write_content((uint64_t *)data, MiB, 7);
    __atomic_add_fetch(&calls_begun, 1, __ATOMIC_SEQ_CST);
    if (is(which, "writev"))
        CHECK(writev(pipes[1], parts, 2) == (ssize_t)MiB);
    if (is(which, "recvmsg")) {
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        CHECK(recvmsg(sockets[1], &message, MSG_WAITALL) == (ssize_t)MiB && holds(data, MiB, 5));
    }
    if (is(which, "epoll")) {
        int set = epoll_create1(0);
        struct epoll_event event = {.events = EPOLLIN};
        CHECK(epoll_ctl(set, EPOLL_CTL_ADD, sockets[0], &event) == 0);
        CHECK(epoll_wait(set, &event, 1, 60000) == 1);
    }
    if (is(which, "timeout"))
        CHECK(recv(sockets[0], data, 1, MSG_PEEK) == 1);
    return NULL;
}

static bool stops;

static void *read_devices(void *unused)
{
    char *data = map(MiB);
    int file = open("/dev/urandom", O_RDONLY);
    while (!raised(&stops))
        CHECK(read(file, data, MiB) == (ssize_t)MiB && getrandom(data, MiB, 0) == (ssize_t)MiB);
    return unused;
}

static void blocks(void)
{
    static char *const calls[] = {"writev", "recvmsg", "epoll", "timeout"};
    pthread_t threads[COUNT(calls)];
    char *data = fill(map(MiB), MiB, 5);
    struct timeval patience = {60, 0};
    CHECK(pipe(pipes) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    CHECK(write(sockets[0], data, 1000) == 1000);
    for (size_t index = 0; index < COUNT(calls); index++)
        threads[index] = start_thread(block, calls[index]);
    pthread_t reader = start_thread(read_devices, NULL);
    WAIT_UNTIL(__atomic_load_n(&calls_begun, __ATOMIC_SEQ_CST) == COUNT(calls));
    load_shared(1);
    CHECK(write(sockets[0], data, MiB - 1000) == (ssize_t)MiB - 1000);
    for (size_t done = 0; done < MiB; done += 64 * KiB) {
        CHECK(read(pipes[0], data + done, 64 * KiB) == 64 * KiB);
        if (done == 128 * KiB)
            load_shared(2);
    }
    CHECK(has_content((uint64_t *)data, MiB, 7) && write(sockets[1], "", 1) == 1);
    raise_flag(&stops);
    join(reader);
    for (size_t index = 0; index < COUNT(calls); index++)
        join(threads[index]);
}

static int signals_taken;

static void take_signal(int number)
{
    __atomic_add_fetch(&signals_taken, number != 0, __ATOMIC_SEQ_CST);
}

static void *write_too_much(void *file)
{
    ssize_t written = write(*(int *)file, map(MiB), MiB);
    CHECK(written > 0 && written < (ssize_t)MiB);
    return NULL;
}

/* None is lost, and one still ends a call that a stop has met. */
static void signals(void)
{
    struct sigaction action = {.sa_handler = take_signal, .sa_flags = SA_RESTART};
    CHECK(pipe(pipes) == 0 && sigaction(SIGRTMIN, &action, NULL) == 0);
    pthread_t writer = start_thread(write_too_much, &pipes[1]);
    uint64_t *weights = load_both(1);
    int sent = 0;
    while (!is_shared(weights, WEIGHTS)) {
        for (int count = 0; count < 1000; count++, sent++)
            CHECK(raise(SIGRTMIN) == 0);
    }
    CHECK(signals_taken == sent);
    /* One that comes just before the thread waits again ends no call. */
    WAIT_UNTIL((pthread_kill(writer, SIGRTMIN), pthread_tryjoin_np(writer, NULL) == 0));
}

static pid_t taker;

static void note_taker(int number)
{
    __atomic_store_n(&taker, number != 0 ? gettid() : 0, __ATOMIC_SEQ_CST);
}

/* Its parent cannot stop before it ends, so the stop lasts until the signal has been sent. */
static int signal_during_stop(void *path)
{
    char text[256] = "";
    while (strstr(text, ") t ") == NULL) {
        int file = open(path, O_RDONLY);
        CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0 && usleep(500) == 0);
    }
    return kill(getppid(), SIGUSR1);
}

static void *hold_stop_open(void *unused)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", getpid());
    int flags = CLONE_VM | CLONE_VFORK | SIGCHLD;
    CHECK(reap(clone(signal_during_stop, map(BIG) + BIG, flags, path)) == 0);
    return unused;
}

/* It sleeps on if another thread takes the signal. */
static void first_thread_is_signalled(void)
{
    sigset_t child;
    CHECK(sigemptyset(&child) == 0 && sigaddset(&child, SIGCHLD) == 0);
    CHECK(sigprocmask(SIG_BLOCK, &child, NULL) == 0 && signal(SIGUSR1, note_taker) != SIG_ERR);
    uint64_t *weights = load_both(1);
    pthread_t other = start_thread(hold_stop_open, NULL);
    for (int set = epoll_create1(0); __atomic_load_n(&taker, __ATOMIC_SEQ_CST) == 0;)
        epoll_wait(set, &(struct epoll_event){0}, 1, 1000);
    CHECK(taker == getpid() && has_content(weights, WEIGHTS, salt + 1));
    join(other);
}

/* ---- The rest of a transfer that a stop has cut ---- */

union one_file {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void *receive_file(void *unused)
{
    char data[2];
    union one_file control = {.bytes = {0}};
    for (size_t done = 0; done < sizeof data;) {
        struct iovec part = {data + done, sizeof data - done};
        struct msghdr message = {NULL, 0, &part, 1, &control, sizeof control, 0};
        ssize_t count = recvmsg(sockets[1], &message, MSG_WAITALL);
        CHECK(count > 0);
        done += (size_t)count;
    }
    CHECK(control.header.cmsg_type == SCM_RIGHTS);
    return unused;
}

static void passes_file(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && write(sockets[0], "", 1) == 1);
    pthread_t receiver = start_thread(receive_file, NULL);
    load_shared(1);
    union one_file control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), sockets, sizeof *sockets);
    struct iovec part = {&(char){0}, 1};
    CHECK(sendmsg(sockets[0], &(struct msghdr){NULL, 0, &part, 1, &control, sizeof control, 0},
                  0) == 1);
    join(receiver);
}

/* It would wait for itself if the call went on. */
static void *fill_own_pipe(void *unused)
{
    int ends[2], file = memfd_create("own", 0), sink = open("/dev/null", O_WRONLY);
    CHECK(pipe(ends) == 0 && write(file, map(BIG), BIG) == (ssize_t)BIG);
    while (!raised(&stops)) {
        ssize_t count = sendfile(ends[1], file, &(off_t){0}, BIG);
        CHECK(count > 0 && splice(ends[0], NULL, sink, NULL, BIG, 0) == count);
    }
    return unused;
}

static void sends_file(void)
{
    pthread_t senders[] = {start_thread(fill_own_pipe, NULL), start_thread(fill_own_pipe, NULL)};
    load_shared(1);
    raise_flag(&stops);
    join(senders[0]);
    join(senders[1]);
}

/* Over loopback, with buffers that a MiB overflows. */
static void connect_by_tcp(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int server = socket(AF_INET, SOCK_STREAM, 0), room = 64 * KiB;
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(setsockopt(server, SOL_SOCKET, SO_RCVBUF, &room, sizeof room) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0);
    CHECK(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    CHECK(getsockname(server, (void *)&address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(ends[0], (void *)&address, sizeof address) == 0);
    /* libc's would end the loading. */
    CHECK((ends[1] = (int)syscall(SYS_accept4, server, NULL, NULL, 0)) >= 0);
}

static void *send_without_copy(void *unused)
{
    CHECK(send(sockets[0], fill(map(MiB), MiB, 1), MiB, MSG_ZEROCOPY) == (ssize_t)MiB);
    return unused;
}

static void sends_without_copy(void)
{
    connect_by_tcp(sockets);
    CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_ZEROCOPY, &(int){1}, sizeof(int)) == 0);
    pthread_t sender = start_thread(send_without_copy, NULL);
    load_shared(1);
    CHECK(recv(sockets[1], map(MiB), MiB, MSG_WAITALL) == (ssize_t)MiB);
    join(sender);
    struct msghdr message = {.msg_control = map(PAGE), .msg_controllen = PAGE};
    WAIT_UNTIL(recvmsg(sockets[0], &message, MSG_ERRQUEUE) == 0);
    struct sock_extended_err notice;
    memcpy(&notice, CMSG_DATA((struct cmsghdr *)message.msg_control), sizeof notice);
    CHECK(notice.ee_data == 0 && recvmsg(sockets[0], &message, MSG_ERRQUEUE) < 0);
}

static void *receive_until_reset(void *socket)
{
    char data[2];
    CHECK(recv(*(int *)socket, data, sizeof data, MSG_WAITALL) == 1);
    CHECK(recv(*(int *)socket, data, sizeof data, 0) < 0 && errno == ECONNRESET);
    return NULL;
}

/* Each call returns its count, and leaves the error and SIGPIPE to the next. */
static void peers_leave(void)
{
    int closed[2], shut[2];
    connect_by_tcp(sockets);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, closed) == 0 && write(sockets[0], "", 1) == 1);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, shut) == 0);
    pthread_t threads[] = {start_thread(receive_until_reset, &sockets[1]),
                           start_thread(write_too_much, &closed[0]),
                           start_thread(write_too_much, &shut[0])};
    load_shared(1);
    struct linger resets = {.l_onoff = 1};
    CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_LINGER, &resets, sizeof resets) == 0);
    CHECK(close(sockets[0]) == 0);
    join(threads[0]);
    CHECK(close(closed[1]) == 0 && shutdown(shut[1], SHUT_RD) == 0);
    join(threads[1]);
    join(threads[2]);
}

static void *go_on_alone(void *unused)
{
    load_shared(1);
    CHECK(close(to_twin) == 0 && reap(twin) == 0);
    _exit(unused != NULL);
}

static void first_thread_ends(void)
{
    start_thread(go_on_alone, NULL);
    pthread_exit(NULL);
}

/* Kills each tracer that it finds, or stops and continues the process, after ever longer pauses. */
static void harass(pid_t victim, unsigned *count)
{
    char path[64];
    for (;; usleep(100)) {
        snprintf(path, sizeof path, "/proc/%d/status", victim);
        pid_t tracer = (pid_t)read_field(path, "TracerPid:", 10);
        if (tracer == 0)
            continue;
        usleep(*count * 150);
        if (*count % 2 == 0)
            kill(tracer, SIGKILL);
        else
            CHECK(kill(victim, SIGSTOP) == 0 && usleep(2000) == 0 && kill(victim, SIGCONT) == 0);
        ++*count;
    }
}

static void is_harassed(void)
{
    unsigned *count = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t self = getpid(), harasser = fork_child();
    if (harasser == 0)
        harass(self, count);
    uint64_t content = tell_twin(1);
    while (__atomic_load_n(count, __ATOMIC_SEQ_CST) < 8) {
        uint64_t *weights = load(WEIGHTS, content);
        WAIT_UNTIL(viewed(weights, WEIGHTS) != 0);
        CHECK(has_content(weights, WEIGHTS, content));
        free(weights);
        check_and_free(calloc(WEIGHTS, 1), WEIGHTS, 0);
    }
    CHECK(kill(harasser, SIGKILL) == 0 && reap(harasser) == 128 + SIGKILL);
}

/* Four workers load 96 MiB each, at once, and hold it until all have. */
static void start_together(void)
{
    enum {
        WORKERS = 4,
        LAYERS = 48
    };
    int *loaded = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t workers[WORKERS];
    for (size_t index = 0; index < WORKERS; index++) {
        if ((workers[index] = fork_child()) != 0)
            continue;
        uint64_t *layers[LAYERS];
        for (size_t layer = 0; layer < LAYERS; layer++)
            layers[layer] = load(2 * MiB, salt + layer);
        __atomic_add_fetch(loaded, 1, __ATOMIC_SEQ_CST);
        WAIT_UNTIL(__atomic_load_n(loaded, __ATOMIC_SEQ_CST) == WORKERS);
        for (size_t layer = 0; layer < LAYERS; layer++)
            CHECK(has_content(layers[layer], 2 * MiB, salt + layer));
        _exit(0);
    }
    for (size_t index = 0; index < WORKERS; index++)
        CHECK(reap(workers[index]) == 0);
}

/* ---- What rules it out ---- */

/* The test sees tarn's message, and then closes the input. */
static void stays_private(uint64_t *weights)
{
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
    CHECK(viewed(weights, WEIGHTS) == 0 && has_content(weights, WEIGHTS, salt + 1));
}

static void need(bool is_supported)
{
    if (!is_supported)
        _exit(UNSUPPORTED);
}

static void filter_call(uint32_t number, uint32_t action)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(code), code}) == 0);
}

static void *write_under_filter(void *unused)
{
    filter_call(SYS_fstat, SECCOMP_RET_KILL_PROCESS);
    CHECK(write(pipes[1], map(MiB), MiB) > 0);
    return unused;
}

static void one_thread_is_filtered(void)
{
    CHECK(pipe(pipes) == 0);
    start_thread(write_under_filter, NULL);
    load_shared(1);
}

static int sleep_on(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return unused != NULL ? 0 : (int)syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* Submits one request. libuv's ring has 256 entries. To hide it, another completes twice. */
static void use_ring(unsigned entries, uint8_t operation, bool hides)
{
    static const struct timespec HOUR = {.tv_sec = 3600};
    struct io_uring_params shape = {0};
    int ring = (int)syscall(SYS_io_uring_setup, entries, &shape);
    need(ring >= 0);
    int access = PROT_READ | PROT_WRITE;
    char *queue = mmap(NULL, shape.sq_off.array + entries * sizeof(unsigned), access, MAP_SHARED,
                       ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request =
        mmap(NULL, entries * sizeof *request, access, MAP_SHARED, ring, IORING_OFF_SQES);
    CHECK(queue != MAP_FAILED && request != MAP_FAILED);
    *request = (struct io_uring_sqe){.opcode = operation, .addr = (uintptr_t)&HOUR, .len = 1};
    *(unsigned *)(queue + shape.sq_off.tail) = 1;
    CHECK(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1);
    if (!hides)
        return;
    *request = (struct io_uring_sqe){.opcode = RING_MESSAGE, .fd = ring};
    *(unsigned *)(queue + shape.sq_off.tail) = 2;
    CHECK(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1);
}

static void has_idle_ring(void)
{
    use_ring(256, IORING_OP_EPOLL_CTL, false);
    load_shared(1);
}

static void is_hindered(const char *by)
{
    if (is(by, "mlock"))
        need(mlock(map(PAGE), PAGE) == 0);
    if (is(by, "aio"))
        need(syscall(SYS_io_setup, 1, &(aio_context_t){0}) == 0);
    if (is(by, "seccomp"))
        filter_call(SYS_ptrace, SECCOMP_RET_KILL_PROCESS);
    if (is(by, "clone"))
        CHECK(clone(sleep_on, map(BIG) + BIG, CLONE_VM | CLONE_FILES, NULL) > 0);
    if (is(by, "io_uring"))
        use_ring(4, IORING_OP_NOP, false);
    if (is(by, "busy_ring") || is(by, "ring_seems_idle"))
        use_ring(256, IORING_OP_TIMEOUT, is(by, "ring_seems_idle"));
    uint64_t *weights = load_both(1);
    if (is(by, "mprotect"))
        CHECK(mprotect(weights, WEIGHTS, PROT_READ) == 0);
    stays_private(weights);
}

/* A view would cut the buffer off from the file. */
static void maps_file_over(void)
{
    int file = memfd_create("own", 0);
    uint64_t *weights = malloc(WEIGHTS);
    CHECK(ftruncate(file, 20 * MiB) == 0);
    CHECK(mmap(weights, 20 * MiB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) ==
          weights);
    write_content(weights, WEIGHTS, tell_twin(1));
    load_shared(2);
    CHECK(viewed(weights, WEIGHTS) == 0);
}

/* Says when it shares, and then checks its weights for as long as its input is open. */
static void holds_weights(void)
{
    uint64_t *weights = load_shared(1);
    CHECK(printf("shared %d %d\n", getpid(), twin) > 0 && fflush(stdout) == 0);
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0 && has_content(weights, WEIGHTS, salt + 1));
}

/* The twin holds two buffers, of which this process has one. */
static void holds_duplicates(void)
{
    tell_twin(2);
    uint64_t *weights = load_both(1), *own = load(WEIGHTS, salt + 3);
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
    free(weights);
    free(own);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"lives", lives},
                     {"overwrites", overwrites},
                     {"is_hot", is_hot},
                     {"serves", serves},
                     {"serves_a_word", serves_a_word},
                     {"blocks", blocks},
                     {"harassed", is_harassed},
                     {"together", start_together},
                     {"idle_ring", has_idle_ring},
                     {"signals", signals},
                     {"first_thread_ends", first_thread_ends},
                     {"maps_file_over", maps_file_over},
                     {"passes_file", passes_file},
                     {"sends_file", sends_file},
                     {"sends_without_copy", sends_without_copy},
                     {"peers_leave", peers_leave},
                     {"first_thread_is_signalled", first_thread_is_signalled},
                     {"one_thread_is_filtered", one_thread_is_filtered},
                     {"duplicates", holds_duplicates},
                     {"holds", holds_weights}};
    CHECK(argc >= 2);
    alarm(60); /* some tests run it in the background */
    if (is(argv[1], "filter")) {
        filter_call(SYS_ptrace,
                    is(argv[2], "kill") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM);
        CHECK(execv(argv[3], argv + 3) == 0);
    }
    if (is(argv[1], "alone")) {
        uint64_t *weights = load(WEIGHTS, strtoull(argv[2], NULL, 10));
        WAIT_UNTIL(is_shared(weights, WEIGHTS));
        CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
        CHECK(puts("shared") > 0 && fflush(stdout) == 0);
        return read(STDIN_FILENO, &(char){0}, 1) != 0;
    }
    start_twin();
    size_t index = 0;
    while (index < COUNT(scenarios) && !is(argv[1], scenarios[index].name))
        index++;
    if (index < COUNT(scenarios))
        scenarios[index].run();
    else
        is_hindered(argv[1]);
    CHECK(close(to_twin) == 0 && reap(twin) == 0);
}
