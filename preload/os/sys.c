#include "os/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>

#define SYS_CLOSE_RANGE 436
#define CLOSE_RANGE_AND_UNSHARE 2U

size_t sys_page_size(void)
{
    return (size_t)getpagesize();
}

pid_t sys_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t sys_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t sys_wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

void *sys_mmap(void *address, size_t size, int protection, int flags, int file, size_t offset)
{
    long result =
        syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)file, offset);
    return result == -1 ? NULL : (void *)result;
}

void *sys_map(size_t size)
{
    return sys_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void sys_unmap(void *data, size_t size)
{
    syscall(SYS_munmap, data, size);
}

bool sys_advise(void *data, size_t size, int advice)
{
    return syscall(SYS_madvise, data, size, (long)advice) == 0;
}

bool sys_protect(void *data, size_t size, int protection)
{
    return syscall(SYS_mprotect, data, size, (long)protection) == 0;
}

size_t sys_resident(void *data, size_t size)
{
    size_t page = sys_page_size();
    size_t resident = 0;
    unsigned char states[1024];
    for (size_t done = 0; done < size; done += sizeof states * page) {
        size_t part = min_size(size - done, sizeof states * page);
        if (syscall(SYS_mincore, (char *)data + done, part, states) != 0)
            return SIZE_MAX;
        for (size_t index = 0; index * page < part; index++)
            resident += states[index] & 1U;
    }
    return resident * page;
}

bool sys_readable(uintptr_t address)
{
    /* The kernel copies the set in before it looks at the invalid first argument. */
    return address != 0 && syscall(SYS_rt_sigprocmask, -1L, address, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

bool sys_copy(void *to, uintptr_t from, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    return syscall(SYS_process_vm_readv, sys_thread_id(), &local, 1L, &remote, 1L, 0L) ==
           (long)size;
}

int sys_open(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

void sys_close(int file)
{
    int cause = errno;
    syscall(SYS_close, file);
    errno = cause;
}

bool sys_write_quietly(int file, const void *data, size_t size)
{
    uint64_t raised = UINT64_C(1) << (SIGPIPE - 1) | UINT64_C(1) << (SIGXFSZ - 1);
    uint64_t before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &before, sizeof raised);
    long written = syscall(SYS_write, file, data, size);
    int cause = written < 0 ? errno : ENOSPC;
    if (cause == EPIPE || cause == EFBIG)
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    errno = cause;
    return written == (long)size;
}

/* Reads until the buffer is full or the file ends. Returns -1 on failure. */
static long read_fully(int file, char *buffer, size_t capacity)
{
    size_t length = 0;
    while (length < capacity) {
        long count = syscall(SYS_read, file, buffer + length, capacity - length);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        length += count < 0 ? 0 : (size_t)count;
    }
    return (long)length;
}

struct slice sys_read_file(const char *path, char *buffer, size_t capacity)
{
    int file = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (file < 0)
        return (struct slice){0};
    long length = read_fully(file, buffer, capacity);
    sys_close(file);
    return length < 0 ? (struct slice){0} : (struct slice){buffer, (size_t)length};
}

bool sys_find_line(const char *path, char *buffer, size_t capacity,
                   bool (*visit)(struct slice line, void *context), void *context)
{
    int file = sys_open(path, O_RDONLY, 0);
    if (file < 0)
        return false;
    bool found = false;
    bool overlong = false;
    size_t kept = 0;
    long count;
    while (!found && (count = read_fully(file, buffer + kept, capacity - kept)) > 0) {
        struct slice rest = {buffer, kept + (size_t)count};
        while (!found && memchr(rest.data, '\n', rest.length) != NULL) {
            struct slice line = slice_split(&rest, "\n");
            found = !overlong && visit(line, context);
            overlong = false;
        }
        overlong |= rest.length == capacity;
        kept = overlong ? 0 : rest.length;
        if (!found)
            memmove(buffer, rest.data, kept);
    }
    sys_close(file);
    return found;
}

size_t sys_limit(int resource)
{
    struct rlimit limit;
    if (syscall(SYS_prlimit64, 0, resource, NULL, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return limit.rlim_cur;
}

static int run_work(void *work)
{
    /* Trades the shared table for an empty one. A copy would keep files open that the program has
     * closed. Before Linux 5.9 this fails, and the table stays shared. */
    syscall(SYS_CLOSE_RANGE, 0U, ~0U, CLOSE_RANGE_AND_UNSHARE);
    (*(void (**)(void))work)();
    return 0;
}

void sys_run_apart(void (*work)(void))
{
    /* It can borrow the caller's thread-local data, since CLONE_VFORK holds the caller meanwhile.
     */
    static _Alignas(64) char stack[64 * KIB];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_VFORK;
    pid_t thread = clone(run_work, stack + sizeof stack, flags, &work);
    if (thread > 0)
        sys_await_thread_gone(thread);
    else
        work();
}

void sys_await_thread_gone(pid_t thread)
{
    /* Bounded, as a tracer can hold an ended thread for as long as it likes. */
    const struct timespec pause = {.tv_nsec = 20000};
    for (int tries = 0; tries < 2000 && syscall(SYS_tgkill, getpid(), thread, 0) == 0; tries++)
        syscall(SYS_nanosleep, &pause, NULL);
}
