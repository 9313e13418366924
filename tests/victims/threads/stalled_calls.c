/* Stalls each memory call that one thread makes for its buffers. Meanwhile the main thread must be
 * able to reuse a warm buffer, and nobody may be lent pages that are about to be released or
 * made writable again.
 * Ends with status 77 if the kernel cannot stall calls. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "victim.h"

#define SIZE (16 * MiB)
#define STALL(call)                                  \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static int listener;
static bool is_listening, is_trimming, is_done;

static void *work(void *unused)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        STALL(SYS_mmap),
        STALL(SYS_munmap),
        STALL(SYS_madvise),
        STALL(SYS_mprotect),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    free(malloc(SMALL));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){COUNT(steps), steps});
    if (listener < 0)
        _exit(77);
    raise_flag(&is_listening);

    char *buffer = filled(SIZE, 1);
    CHECK(mprotect(buffer, SIZE, PROT_READ) == 0);
    free(buffer);
    use(2 * SIZE);
    use(8 * SIZE);
    raise_flag(&is_trimming);
    malloc_trim(0);
    raise_flag(&is_done);
    return unused;
}

static void *take(void *size)
{
    return filled((size_t)size, 7);
}

static pthread_t start_taker(size_t size)
{
    pthread_t taker = start_thread(take, (void *)size);
    usleep(50000);
    return taker;
}

int main(void)
{
    /* A realloc within its pages takes the heap's lock, and needs no system call. */
    char *warm = filled(2 * MiB, 2);
    pthread_t worker = start_thread(work, NULL), heir = 0, taker = 0;
    WAIT_UNTIL(raised(&is_listening));
    size_t stalls = 0;
    uint64_t read_only = 1;
    while (!raised(&is_done)) {
        struct seccomp_notif call = {0};
        if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 10) != 1 ||
            ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        /* Smaller ones are for tarn's tables. */
        if (call.data.args[1] >= MiB) {
            warm = realloc(warm, 2 * MiB - stalls++ % 2);
            if (call.data.nr == SYS_mprotect)
                read_only = call.data.args[0];
            else if (heir == 0 && call.data.nr == SYS_mmap && call.data.args[0] == read_only)
                heir = start_taker(SIZE);
            else if (taker == 0 && raised(&is_trimming))
                taker = start_taker(SIZE / 2);
        }
        struct seccomp_notif_resp answer = {call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 && errno == EINVAL)
            _exit(77);
    }
    close(listener);
    join(worker);
    CHECK(heir != 0 && holds(join(heir), SIZE, 7));
    CHECK(stalls >= 6 && taker != 0 && holds(join(taker), SIZE / 2, 7) && holds(warm, MiB, 2));
}
